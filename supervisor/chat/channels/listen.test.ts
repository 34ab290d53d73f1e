import { afterEach, describe, expect, jest, test } from '@jest/globals';
import { startDiscord } from '../../../test/fakes/discord/index.js';
import { waitFor } from '../../../test/fakes/server.js';
import { startSlack } from '../../../test/fakes/slack/index.js';
import { startTelegram } from '../../../test/fakes/telegram/index.js';
import { CHAT_COMMANDS } from '../commands/handler.js';
import { openChat } from './descriptors.js';
import { textMessage } from './port.js';

const cleanups: (() => unknown)[] = [];
afterEach(async () => {
  for (const cleanup of cleanups.splice(0)) await cleanup();
});

/** Resolves once the chat says that it is connected. Each command is answered with "Done". */
async function listen(name, config: object, fake: { close(): unknown }, commands = CHAT_COMMANDS) {
  const perform = jest.fn(async () => textMessage('Done'));
  const listener = {
    handler: { commands, perform, performLine: perform },
    onState: jest.fn(),
    onError: jest.fn(),
    onMenuError: jest.fn(),
    onRefreshError: jest.fn(),
  };
  const stop = new AbortController();
  const ended = (await openChat(name, config)).listen(listener, stop.signal).catch((error) => error);
  cleanups.push(
    () => (stop.abort(), ended),
    () => fake.close(),
  );
  await Promise.race([ended, waitFor(() => listener.onState.mock.calls.length > 0)]);
  return { ...listener, perform, ended };
}

describe('Telegram', () => {
  const configOf = ({ token, url }) => ({ bot_token: token, api_url: url });

  test('takes commands though it refuses the menu', async () => {
    const fake = await startTelegram();
    fake.fail({ status: 400, match: 'setMyCommands' });
    const { onMenuError } = await listen('telegram', configOf(fake), fake);

    expect((await fake.command('/status')).text).toContain('Done');
    expect(onMenuError).toHaveBeenCalledTimes(1);
  });

  test('has every command in its menu', async () => {
    const fake = await startTelegram();
    await listen('telegram', configOf(fake), fake);
    expect(await waitFor(() => fake.commands().length)).toBe(CHAT_COMMANDS.length + 1);
  });

  test('takes the menu of a far larger catalogue', async () => {
    const fake = await startTelegram();
    const commands = Array.from({ length: 150 }, (_, n) => ({
      name: `command ${n}`,
      summary: 'é'.repeat(300),
    }));
    await listen('telegram', configOf(fake), fake, commands);
    expect(await waitFor(() => fake.commands().length)).toBe(100);
  });
});

describe('Discord', () => {
  const configOf = ({ token, apiUrl, ids }) => ({ bot_token: token, api_url: apiUrl, guild_id: ids.guild });

  test('connects though it refuses the commands', async () => {
    const fake = await startDiscord();
    fake.fail({ status: 400, match: /^PUT .*commands/ });
    const { onState, onMenuError } = await listen('discord', configOf(fake), fake);

    expect(onState).toHaveBeenCalledWith(undefined);
    await waitFor(() => onMenuError.mock.calls.length === 1);
  });

  test('gets the commands after an outage, on the same connection', async () => {
    const fake = await startDiscord();
    fake.fail({ status: 503, match: /^PUT .*commands/ });
    await listen('discord', configOf(fake), fake);

    expect(await fake.waitForCommands()).toContainEqual(expect.objectContaining({ name: 'status' }));
    expect(fake.gatewayStats.identifies).toBe(1);
  });

  test('a bot that is not on the server is told how to get there', async () => {
    const fake = await startDiscord();
    const { ended } = await listen('discord', { ...configOf(fake), guild_id: '1' }, fake);
    expect(await ended).toMatchObject({ kind: 'setup', hint: expect.stringContaining('Invite it') });
  });
});

describe("Slack's refresh", () => {
  const configOf = ({ botToken, appToken, apiUrl }) => ({
    bot_token: botToken,
    app_token: appToken,
    api_url: apiUrl,
  });

  test('opens the next connection beside the old one, and each command is carried out once', async () => {
    const fake = await startSlack();
    const { perform, onError } = await listen('slack', configOf(fake), fake);

    for (const round of [1, 2]) {
      const endOld = fake.warn();
      expect((await fake.command('/hal status')).text).toContain('Done');
      await waitFor(() => fake.openSockets() === 2);
      expect((await fake.command('/hal status')).text).toContain('Done');
      endOld();
      await waitFor(() => fake.openSockets() === 1);
      expect(fake.socketStats.connections).toBe(round + 1);
    }
    expect(perform).toHaveBeenCalledTimes(4);
    expect(onError).not.toHaveBeenCalled();
  });

  test('that fails is reported, and the old connection serves until it ends', async () => {
    const fake = await startSlack();
    const { ended, onRefreshError } = await listen('slack', configOf(fake), fake);
    fake.fail({ error: 'internal_error', match: 'apps.connections.open' });
    const endOld = fake.warn();
    await waitFor(() => onRefreshError.mock.calls.length > 0);
    expect((await fake.command('/hal status')).text).toContain('Done');

    endOld();
    expect(await ended).toBeUndefined();
  });
});
