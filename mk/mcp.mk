# The MCP server's tests use the official client, from npm. Its fuzz target names every tool, and so
# links the whole engine.

test: $(if $(and $(call tested,tests/mcp),$(shell command -v npm)),node_modules/.package-lock.json)
test: $(if $(call tested,tests/hunt),guest-kernel)

$(FUZZED)/mcp_fuzz: $(FUZZED)/obj/tests/fuzz/mcp_fuzz.o $(FUZZED)/obj/tests/support/messages.o \
		$(FUZZED)/engine.a
	$(FUZZ_CC) $(FUZZ_CFLAGS) -fsanitize=fuzzer $(LDFLAGS) $^ $(LM_LIBS) -o $@
