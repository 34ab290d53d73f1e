// Socket Mode: single-use WebSocket URLs, envelopes and their acknowledgements.
import { randomUUID } from 'node:crypto';
import { WebSocketServer } from 'ws';
import { type WaitOptions, waitFor } from '../server.js';

export function startSocketMode({ ids, http, ackDeadlineMs }) {
  const envelopes = [];
  const tickets = new Set(); // each WebSocket URL works once
  const socketStats = { connections: 0 };
  let currentSocket;

  const isConnected = () => currentSocket?.readyState === 1;
  const waitForConnection = (options?: WaitOptions) =>
    waitFor(isConnected, { what: 'a Socket Mode connection', ...options });

  function issueUrl() {
    const ticket = randomUUID();
    tickets.add(ticket);
    return `${http.url.replace('http', 'ws')}/link/?ticket=${ticket}`;
  }

  function sendEnvelope(type, payload, extra = {}) {
    const frame = {
      envelope_id: randomUUID(),
      type,
      payload,
      accepts_response_payload: type !== 'events_api',
      ...extra,
    };
    const envelope = { ...frame, at: Date.now(), ackMs: undefined, ackPayload: undefined };
    envelopes.push(envelope);
    currentSocket.send(JSON.stringify(frame));
    return envelope;
  }

  function receiveAck(raw) {
    const { envelope_id, payload } = JSON.parse(raw.toString());
    const envelope = envelopes.find((candidate) => candidate.envelope_id === envelope_id);
    if (!envelope || Date.now() - envelope.at > ackDeadlineMs) return;
    envelope.ackMs ??= Date.now() - envelope.at;
    envelope.ackPayload ??= payload;
  }

  const acknowledged = (envelope) =>
    waitFor(() => envelope.ackMs !== undefined, {
      timeoutMs: ackDeadlineMs,
      what: 'the acknowledgement (operation_timeout)',
    });

  /** Announces the end of the connection and closes it a second later; `abrupt` cuts it without notice. */
  function disconnect({ reason = 'refresh_requested', abrupt = false } = {}) {
    const socket = currentSocket;
    currentSocket = undefined;
    if (abrupt) return socket?.terminate();
    socket?.send(JSON.stringify({ type: 'disconnect', reason }));
    setTimeout(() => socket?.close(), 1000).unref();
    return undefined;
  }

  /** Announces a refresh, and goes on using the connection until there is a newer one. Gives the function that ends it. */
  function warn() {
    const socket = currentSocket;
    socket.send(JSON.stringify({ type: 'disconnect', reason: 'warning' }));
    return () => socket.send(JSON.stringify({ type: 'disconnect', reason: 'refresh_requested' }));
  }

  const sockets = new WebSocketServer({ server: http.server });
  sockets.on('connection', (socket, incoming) => {
    socket.on('error', () => socket.terminate());
    if (!tickets.delete(new URL(incoming.url, http.url).searchParams.get('ticket')))
      return socket.close(1008);
    currentSocket = socket;
    socketStats.connections += 1;
    socket.on('message', receiveAck);
    // The client treats 30 seconds without a ping as a dead connection.
    const pinger = setInterval(() => socket.ping(), 10_000).unref();
    socket.on('close', () => clearInterval(pinger));
    return socket.send(
      JSON.stringify({
        type: 'hello',
        num_connections: sockets.clients.size,
        connection_info: { app_id: ids.app },
      }),
    );
  });

  function close() {
    for (const socket of sockets.clients) socket.terminate();
    sockets.close();
  }

  return {
    envelopes,
    socketStats,
    isConnected,
    waitForConnection,
    issueUrl,
    sendEnvelope,
    acknowledged,
    disconnect,
    warn,
    openSockets: () => sockets.clients.size,
    close,
  };
}
