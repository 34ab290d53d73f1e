// The baselines, as a program: `bench-relay.js MODE DATABASE`. It validates, indexes and projects nothing,
// and acknowledges each event by itself.
//
//   echo   stores nothing: the cost of the transport and of JSON
//   row    one durable transaction an event: the obvious design
//   group  one durable transaction a turn of the event loop: the practical ceiling

import { once } from 'node:events';
import Database from 'better-sqlite3';
import { type WebSocket, WebSocketServer } from 'ws';
import * as z from 'zod';
import { LOOPBACK } from '../../platform/ports.js';
import { type HubFrame, type NodeFrame, PROTOCOL_VERSION } from '../../protocol/wire.js';

const Mode = z.enum(['echo', 'row', 'group']);
export type Mode = z.infer<typeof Mode>;

interface Arrival {
  socket: WebSocket;
  stream: string;
  seq: number;
  body: string;
}

type Accept = (arrival: Arrival) => void;

function send(socket: WebSocket, frame: HubFrame): void {
  socket.send(JSON.stringify(frame));
}

function acknowledge({ socket, stream, seq }: Arrival): void {
  send(socket, { type: 'ack', stream, seq });
}

function openStore(file: string): (arrivals: Arrival[]) => void {
  const database = new Database(file);
  database.pragma('journal_mode = WAL');
  database.pragma('synchronous = FULL');
  database.exec(`CREATE TABLE events (
    id INTEGER PRIMARY KEY, stream TEXT NOT NULL, seq INTEGER NOT NULL, body TEXT NOT NULL, UNIQUE (stream, seq))`);

  const insert = database.prepare('INSERT OR IGNORE INTO events (stream, seq, body) VALUES (?, ?, ?)');
  return database.transaction((arrivals: Arrival[]) => {
    for (const { stream, seq, body } of arrivals) insert.run(stream, seq, body);
  });
}

function acceptorOf(mode: Mode, file: string): Accept {
  if (mode === 'echo') return acknowledge;

  const commit = openStore(file);
  const waiting: Arrival[] = [];
  function flush(): void {
    commit(waiting);
    waiting.splice(0).forEach(acknowledge);
  }
  return (arrival) => {
    waiting.push(arrival);
    if (mode === 'row') flush();
    else if (waiting.length === 1) setImmediate(flush);
  };
}

function serve(socket: WebSocket, accept: Accept): void {
  socket.on('message', (data: Buffer) => {
    const body = data.toString();
    const frame: NodeFrame = JSON.parse(body);
    if (frame.type === 'hello')
      send(socket, { type: 'welcome', protocol: PROTOCOL_VERSION, heartbeatSec: 30 });
    if (frame.type !== 'events') return;
    for (const { seq } of frame.items) accept({ socket, stream: frame.stream, seq, body });
  });
}

const [mode, file] = z.tuple([Mode, z.string()]).parse(process.argv.slice(2));
const accept = acceptorOf(mode, file);
const server = new WebSocketServer({ host: LOOPBACK, port: 0 });
server.on('connection', (socket) => serve(socket, accept));
process.on('disconnect', () => process.exit());

await once(server, 'listening');
process.send?.(server.address() ?? {});
