import { createHmac, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import * as z from 'zod';
import { writeRecord } from '../../platform/files.js';
import { LOOPBACK } from '../../platform/ports.js';
import { messageOf } from '../../protocol/errors.js';
import {
  ScriptCall,
  SessionCall,
  type SessionReply,
  SignCall,
  type ToolEndpoint,
} from '../../protocol/tool-calls.js';

const Call = z.discriminatedUnion('kind', [...SessionCall.options, ScriptCall, SignCall]);
export type Call = z.infer<typeof Call>;

/** `runId` is set for a caller in that run's sandbox, which may speak only for that run. */
type Answer = (call: Call, runId: string | undefined) => Promise<string>;

/** The loopback server that sessions and scripts call. One JSON line each way, with no timeout: a call may wait for a person. */
export class ToolServer {
  private readonly token = randomBytes(24).toString('hex');
  port = 0;

  constructor(private readonly endpointFile: string) {}

  async listen(answer: Answer): Promise<void> {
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

  /** For a sandbox, which can read neither the agent's file nor its token. */
  endpointOf(runId: string): Pick<ToolEndpoint, 'port' | 'token'> {
    return {
      port: this.port,
      token: `${runId}.${createHmac('sha256', this.token).update(runId).digest('hex')}`,
    };
  }

  private accept(socket: Socket, answer: Answer): void {
    const lines = createInterface({ input: socket }).on('error', () => socket.destroy());
    lines.once('line', (line) => {
      void this.reply(line, answer).then((reply) => socket.end(`${JSON.stringify(reply)}\n`));
    });
  }

  private async reply(line: string, answer: Answer): Promise<SessionReply> {
    try {
      const call = Call.parse(JSON.parse(line));
      const runId = /^(.+)\./.exec(call.token)?.[1];
      if (call.token !== (runId === undefined ? this.token : this.endpointOf(runId).token))
        return { ok: false, text: 'The token is wrong.' };
      return { ok: true, text: await answer(call, runId) };
    } catch (error) {
      return { ok: false, text: messageOf(error) };
    }
  }
}
