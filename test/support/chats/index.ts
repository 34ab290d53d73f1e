import { expect } from '@jest/globals';
import { startDiscord } from '../../fakes/discord/index.js';
import { startSlack } from '../../fakes/slack/index.js';
import { startTelegram } from '../../fakes/telegram/index.js';
import type { TestChat } from './chat.js';
import { DiscordUser } from './discord.js';
import { SlackUser } from './slack.js';
import { TelegramUser } from './telegram.js';

export type { Seen, TestChat } from './chat.js';

/** The three fakes, each with a person at it. */
export async function startChats() {
  const discord = new DiscordUser(await startDiscord());
  const slack = new SlackUser(await startSlack());
  const telegram = new TelegramUser(await startTelegram());
  const all: TestChat[] = [discord, slack, telegram];

  return {
    discord,
    slack,
    telegram,
    all,
    config: () => Object.fromEntries(all.map((chat) => [chat.name, chat.config()])),
    connected: () =>
      Promise.all([
        discord.fake.waitForCommands({ timeoutMs: 60_000 }),
        slack.fake.waitForConnection({ timeoutMs: 60_000 }),
        telegram.fake.waitForPolling({ timeoutMs: 60_000 }),
      ]),
    /** The first message in each chat that matches. */
    show: (pattern: RegExp) =>
      Promise.all([discord.shows(pattern), slack.shows(pattern), telegram.shows(pattern)]),
    /** Shows the errors that the product would swallow. It cannot always know that a thread is open, or a card up to date, already. */
    expectNoRejection: () =>
      expect(
        all
          .flatMap(({ fake }) => fake.rejected.splice(0))
          .filter(
            (rejection) =>
              !/A thread has already been created|message is not modified/.test(JSON.stringify(rejection)),
          ),
      ).toEqual([]),
    close: () => Promise.all(all.map(({ fake }) => fake.close())),
  };
}

export type Chats = Awaited<ReturnType<typeof startChats>>;
