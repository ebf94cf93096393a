PREFIX ?= /usr/local

DATA_DIR = $(DESTDIR)$(PREFIX)/share
DOC_DIR = $(DATA_DIR)/doc/lagmap
INSTALLED_PROGRAM = $(DESTDIR)$(PREFIX)/bin/lagmap
INSTALLED_LINK = $(INSTALLED_PROGRAM)-trace-processor
INSTALLED_MAN_PAGE = $(DATA_DIR)/man/man1/lagmap.1
INSTALLED_BASH = $(DATA_DIR)/bash-completion/completions/lagmap
# Debian's zsh looks in the first under /usr, and in the second elsewhere.
INSTALLED_ZSH = $(DATA_DIR)/zsh/$(if $(filter /usr,$(PREFIX)),vendor-completions,site-functions)/_lagmap
FILLED := $(addprefix $(BUILD)/,lagmap.1 completion.bash completion.zsh)

all: $(FILLED)

$(BUILD)/fill: $(BUILD)/obj/packaging/fill.o $(BUILD)/engine.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LM_LIBS) -o $@

$(FILLED): $(BUILD)/%: packaging/% $(BUILD)/fill
	$(BUILD)/fill <$< >$@

.PHONY: install uninstall
install: all
	install -D $(BUILD)/lagmap "$(INSTALLED_PROGRAM)"
	ln -sf lagmap "$(INSTALLED_LINK)"
	install -D -m 644 $(BUILD)/lagmap.1 "$(INSTALLED_MAN_PAGE)"
	install -D -m 644 $(BUILD)/completion.bash "$(INSTALLED_BASH)"
	install -D -m 644 $(BUILD)/completion.zsh "$(INSTALLED_ZSH)"
	install -D -m 644 -t "$(DATA_DIR)/lagmap/schema" schema/*.json
	install -D -m 644 -t "$(DOC_DIR)" README.md CHANGELOG.md LICENSE
	install -D -m 644 -t "$(DOC_DIR)/docs" docs/*

uninstall:
	rm -f "$(INSTALLED_LINK)" "$(INSTALLED_PROGRAM)"
	rm -f "$(INSTALLED_MAN_PAGE)" "$(INSTALLED_BASH)" "$(INSTALLED_ZSH)"
	rm -rf "$(DATA_DIR)/lagmap" "$(DOC_DIR)"
