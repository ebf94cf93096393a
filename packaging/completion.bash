# Bash completion for lagmap.
# shellcheck shell=bash

_lagmap() {
	# Each command's options; one that takes a value is followed by = and any choices.
	local -A options=(
		# @BASH_COMMANDS@
	)
	local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
	local command=${COMP_WORDS[1]} words='' option
	local -a known

	# Bash splits --name=value into three words.
	if [[ $current == = ]]; then
		current=
	elif [[ $previous == = ]]; then
		previous=${COMP_WORDS[COMP_CWORD - 2]}
	fi

	if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
		words="${!options[*]} --help --version"
	else
		read -ra known <<<"${options[$command]-}"
		for option in "${known[@]}"; do
			if [[ $option == "$previous="*'|'* ]]; then
				option=${option#*=}
				words=${option//|/ }
				break
			elif [[ $current == -* && $option == --* ]]; then
				words+=" ${option%%=*}"
			fi
		done
	fi
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

# Where nothing above applies, file names do.
complete -o bashdefault -o default -F _lagmap lagmap
