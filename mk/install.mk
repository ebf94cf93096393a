PREFIX ?= /usr/local

DATA_DIR = $(DESTDIR)$(PREFIX)/share
DOC_DIR = $(DATA_DIR)/doc/lagmap
INSTALLED_PROGRAM = $(DESTDIR)$(PREFIX)/bin/lagmap
INSTALLED_MAN_PAGE = $(DATA_DIR)/man/man1/lagmap.1
INSTALLED_COMPLETION = $(DATA_DIR)/bash-completion/completions/lagmap
FILLED := $(BUILD)/lagmap.1 $(BUILD)/completion.bash

all: $(FILLED)

$(BUILD)/fill: $(BUILD)/obj/packaging/fill.o $(BUILD)/engine.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LM_LIBS) -o $@

$(FILLED): $(BUILD)/%: packaging/% $(BUILD)/fill
	$(BUILD)/fill <$< >$@

.PHONY: install uninstall
install: all
	install -D $(BUILD)/lagmap "$(INSTALLED_PROGRAM)"
	install -D -m 644 $(BUILD)/lagmap.1 "$(INSTALLED_MAN_PAGE)"
	install -D -m 644 $(BUILD)/completion.bash "$(INSTALLED_COMPLETION)"
	install -D -m 644 -t "$(DATA_DIR)/lagmap/schema" schema/*.json
	install -D -m 644 -t "$(DOC_DIR)" README.md LICENSE
	install -D -m 644 -t "$(DOC_DIR)/docs" docs/*.md

uninstall:
	rm -f "$(INSTALLED_PROGRAM)" "$(INSTALLED_MAN_PAGE)" "$(INSTALLED_COMPLETION)"
	rm -rf "$(DATA_DIR)/lagmap" "$(DOC_DIR)"
