// The official MCP client, for mcp.py: one JSON request a line in, and one reply a line out.
import { createInterface } from 'node:readline';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

const [revision, command, ...args] = process.argv.slice(2);
const mode = revision < '2026' ? 'legacy' : { pin: revision };
const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode } });
const transport = new StdioClientTransport({ command, args, env: process.env });
/** What the client could not place: lines that are no messages, and replies to nothing. */
let strays = [];
client.onerror = (error) => strays.push(error.message);
await client.connect(transport);

const commands = {
  about: () => [client.getNegotiatedProtocolVersion(), client.getServerVersion()],
  list: () => client.listTools(),
  call: (name, given) => client.callTool({ name, arguments: given }),
  send: (message) => transport.send(message),

  async cancel(name, given, afterMs) {
    const signal = AbortSignal.timeout(afterMs);
    return client.callTool({ name, arguments: given }, { signal }).then(() => false, () => true);
  },

  takeStrays() {
    const taken = strays;
    strays = [];
    return taken;
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...words] = JSON.parse(line);
  try {
    console.log(JSON.stringify({ result: await commands[name](...words) ?? null }));
  } catch (error) {
    console.log(JSON.stringify({ error: `${error.code}: ${error.message}` }));
  }
}
await client.close();
