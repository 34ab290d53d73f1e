import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import * as z from 'zod';
import { writeRecord } from '../../platform/files.js';
import { LOOPBACK } from '../../platform/ports.js';
import { messageOf } from '../../protocol/errors.js';
import { ScriptCall, SessionCall, type SessionReply, type ToolEndpoint } from '../../protocol/tool-calls.js';

const Call = z.discriminatedUnion('kind', [...SessionCall.options, ScriptCall]);
type Call = z.infer<typeof Call>;

/** The loopback server that sessions and scripts call. One JSON line each way, with no timeout: a call may wait for a person. */
export class ToolServer {
  private readonly token = randomBytes(24).toString('hex');
  private port = 0;

  constructor(private readonly endpointFile: string) {}

  async listen(answer: (call: Call) => Promise<string>): Promise<void> {
    const server = createServer((socket) => this.accept(socket, answer)).listen(0, LOOPBACK);
    await once(server, 'listening');
    server.unref();
    this.port = z.object({ port: z.number() }).parse(server.address()).port;
  }

  publish(policies: Omit<ToolEndpoint, 'port' | 'token'>): void {
    writeRecord(this.endpointFile, {
      port: this.port,
      token: this.token,
      ...policies,
    } satisfies ToolEndpoint);
  }

  private accept(socket: Socket, answer: (call: Call) => Promise<string>): void {
    const lines = createInterface({ input: socket }).on('error', () => socket.destroy());
    lines.once('line', (line) => {
      void this.reply(line, answer).then((reply) => socket.end(`${JSON.stringify(reply)}\n`));
    });
  }

  private async reply(line: string, answer: (call: Call) => Promise<string>): Promise<SessionReply> {
    try {
      const call = Call.parse(JSON.parse(line));
      if (call.token !== this.token) return { ok: false, text: 'The token is wrong.' };
      return { ok: true, text: await answer(call) };
    } catch (error) {
      return { ok: false, text: messageOf(error) };
    }
  }
}
