# The engine for a front that is a shared object: link $(PIC)/libengine.a with $(LM_LIBS).
# `make shared-engine` shows that it needs nothing of the command line.

PIC := $(BUILD)/pic
PIC_SOURCES := $(filter-out src/cli/% src/record/% src/export/%,$(ENGINE))

$(eval $(call variant,$(PIC),$$(CFLAGS) -fPIC -fvisibility=hidden))

$(PIC)/libengine.a: $(PIC_SOURCES:%.c=$(PIC)/obj/%.o)
	@rm -f $@
	@$(AR) qcs $@ $^

$(PIC)/libengine.so: $(PIC)/libengine.a
	$(CC) $(CFLAGS) -shared $(LDFLAGS) -Wl,--no-undefined,--whole-archive $< \
		-Wl,--no-whole-archive $(LM_LIBS) -o $@

.PHONY: shared-engine
shared-engine: $(PIC)/libengine.so
