#compdef lagmap

local -a commands options
commands=(
	# @ZSH_SUMMARIES@
)

if ((CURRENT == 2)) || [[ $words[2] == help ]]; then
	_describe command commands
	[[ $PREFIX != -* ]] || compadd -- --help --version
	return
fi

case $words[2] in
# @ZSH_COMMANDS@
esac

shift words
((CURRENT--))
_arguments -s -S $options '*:file:_files'
