import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, test } from '@jest/globals';
import { freePort, LOOPBACK, requirePort } from './ports.js';

test('a free port is one that the kernel gives to nobody else, and is never chosen twice', async () => {
  const ports = [];
  for (let count = 0; count < 300; count++) ports.push(await freePort());

  expect(Math.max(...ports)).toBeLessThan(32_768);
  expect(new Set(ports).size).toBe(ports.length);
});

test('a wanted port is kept while it is free, and replaced or refused once it is taken', async () => {
  const port = await freePort();
  expect(await freePort(port)).toBe(port);
  expect(await requirePort(port, 'server.port')).toBe(port);

  const server = createServer().listen(port, LOOPBACK).unref();
  await once(server, 'listening');
  expect(await freePort(port)).not.toBe(port);
  await expect(requirePort(port, 'server.port')).rejects.toThrow(`Port ${port} is in use.`);
  server.close();
});
