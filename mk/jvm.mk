# The parts for the JVM, which are built only where there are a JDK (17 or later) and ASM:
#   lagmap-instrument.jar   the rewriter behind `lagmap instrument`
#   lagmap.jar              the class lagmap.Trace
#   liblagmap_jni.so        its native side

JDK ?= $(or $(JAVA_HOME),$(patsubst %/bin/javac,%,$(realpath $(shell command -v javac))))
ASM_JARS ?= $(addprefix /usr/share/java/,asm.jar asm-tree.jar asm-analysis.jar)
JDK_VERSION := $(shell sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$(JDK)/release" 2>/dev/null)
HAS_JAVA := $(shell [ 0$(JDK_VERSION) -ge 17 ] && \
	ls "$(JDK)/include/jni.h" $(ASM_JARS) >/dev/null 2>&1 && echo yes)

JAVAC = "$(JDK)/bin/javac" -J-XX:TieredStopAtLevel=1 -encoding UTF-8 -Xlint:all,-options,-path \
	$(FATAL_WARNINGS)
JAR = "$(JDK)/bin/jar" -J-XX:TieredStopAtLevel=1
JNI_CPPFLAGS = -isystem "$(JDK)/include" -isystem "$(JDK)/include/linux"
REWRITER_SOURCES := $(wildcard instrument/jvm/lagmap/instrument/*.java)
JVM_PARTS := $(addprefix $(BUILD)/,lagmap-instrument.jar lagmap.jar liblagmap_jni.so)
JVM_DIR = $(DESTDIR)$(PREFIX)/lib/lagmap

$(BUILD)/lagmap-instrument.jar: $(REWRITER_SOURCES)
	@rm -rf $(BUILD)/java/rewriter
	$(JAVAC) --release 17 -cp $$(printf %s: $(ASM_JARS))$(BUILD)/java/rewriter \
		-d $(BUILD)/java/rewriter $^
	@printf 'Class-Path:$(foreach jar,$(ASM_JARS), $(abspath $(jar))\n )\n' >$(BUILD)/java/manifest
	$(JAR) -c -f $@ -e lagmap.instrument.Main -m $(BUILD)/java/manifest -C $(BUILD)/java/rewriter .

$(BUILD)/lagmap.jar: $(wildcard sdk/jni/java/lagmap/*.java)
	@rm -rf $(BUILD)/java/runtime
	$(JAVAC) --release 8 -d $(BUILD)/java/runtime $^
	$(JAR) -c -f $@ -C $(BUILD)/java/runtime .

# It shares liblagmap.so, and so one capture, with any native code of the program. That library,
# or a link to it, lies beside it.
JNI_OBJECTS := $(patsubst %.c,$(BUILD)/sdk-obj/%.o,$(wildcard sdk/jni/*.c))
$(JNI_OBJECTS): SDK_CPPFLAGS += $(JNI_CPPFLAGS)
$(BUILD)/liblagmap_jni.so: $(JNI_OBJECTS) $(BUILD)/liblagmap.so
	$(CC) $(CFLAGS) -shared $(LDFLAGS) $(JNI_OBJECTS) -L$(BUILD) -llagmap -o $@ \
		-Wl,-z,defs,-rpath,'$$ORIGIN'

# The programs that the tests and the benchmark instrument and run.
FIXTURE_JARS := $(addprefix /usr/share/java/,guava.jar js.jar asm.jar)
$(BUILD)/java/fixtures.stamp: $(shell find tests/jvm/java -name '*.java') $(BUILD)/lagmap.jar
	@rm -rf $(basename $@)
	$(JAVAC) -Xlint:-classfile --release 8 \
		-cp $$(printf %s: $(FIXTURE_JARS))$(BUILD)/lagmap.jar -d $(basename $@) $(filter %.java,$^)
	@touch $@

$(BUILD)/java/bench.stamp: $(wildcard bench/java/*.java)
	$(JAVAC) --release 8 -d $(basename $@) $^
	@touch $@

# A program looks for the rewriter beside itself.
$(BUILD)/checked/lagmap-instrument.jar: $(BUILD)/lagmap-instrument.jar
	install -D -m 644 $< $@

$(BUILD)/fuzz/method_map_fuzz: $(BUILD)/fuzz/obj/tests/support/method_map.o

.PHONY: install-jvm uninstall-jvm lint-java format-java
ifeq ($(HAS_JAVA),yes)
all: $(JVM_PARTS)
test: $(BUILD)/checked/lagmap-instrument.jar
test: $(if $(filter-out $(wildcard $(FIXTURE_JARS)),$(FIXTURE_JARS)),,\
	$(if $(call tested,tests/jvm),$(BUILD)/java/fixtures.stamp))
bench: $(JVM_PARTS) $(BUILD)/java/bench.stamp
install: install-jvm
endif
uninstall: uninstall-jvm

install-jvm: $(JVM_PARTS)
	install -D -m 644 -t "$(JVM_DIR)" $^
	ln -sfr "$(DESTDIR)$(LIBDIR)/$(SDK_SONAME)" "$(JVM_DIR)"

uninstall-jvm:
	rm -f $(foreach part,$(notdir $(JVM_PARTS)) $(SDK_SONAME),"$(JVM_DIR)/$(part)")

TIDY_FLAGS += $(JNI_CPPFLAGS)
# Other tests' Java files are input whose layout matters.
JAVA_FILES = $(sort $(shell find instrument sdk/jni tests/jvm bench examples -name '*.java'))

# Building is the other half of the lint: every warning of javac is an error.
lint: lint-java
lint-java: $(filter %.jar,$(JVM_PARTS))
	@clang-format --dry-run --Werror $(JAVA_FILES)

format: format-java
format-java:
	clang-format -i $(JAVA_FILES)
