import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { SessionCall, SessionReply, ToolEndpoint } from '../../../protocol/tool-calls.js';

const RETRY_MS = 500;

export type CallPayload<Call = SessionCall> = Call extends unknown ? Omit<Call, 'token' | 'id'> : never;

export function readEndpoint(file: string): ToolEndpoint {
  return JSON.parse(readFileSync(file, 'utf8'));
}

/** Returns undefined if hal-agent is down. */
export async function tryAgent(
  endpointFile: string,
  call: CallPayload,
  id: string = randomUUID(),
): Promise<string | undefined> {
  const { port, token } = readEndpoint(endpointFile);
  const line = await exchange(port, JSON.stringify({ ...call, id, token }));
  if (!line.endsWith('\n')) return undefined;

  const { ok, text }: SessionReply = JSON.parse(line);
  if (ok) return text;
  throw new Error(text);
}

/** Retries while hal-agent is down, so that a restart neither fails a call nor lets one through unchecked. */
export async function callAgent(endpointFile: string, call: CallPayload): Promise<string> {
  const id = randomUUID();
  for (;;) {
    const text = await tryAgent(endpointFile, call, id);
    if (text !== undefined) return text;
    await sleep(RETRY_MS);
  }
}

function exchange(port: number, line: string): Promise<string> {
  return new Promise((resolve) => {
    let received = '';
    const socket = connect(port, '127.0.0.1', () => socket.write(`${line}\n`)).setEncoding('utf8');
    socket.on('data', (text: string) => (received += text));
    socket.on('error', () => resolve(''));
    socket.on('close', () => resolve(received));
  });
}
