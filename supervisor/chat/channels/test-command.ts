import { randomUUID } from 'node:crypto';
import { withTimeLimit } from '../../../platform/waiting.js';
import { pollFor } from '../../../platform/waiting.js';
import { channelsTestCommand, type Trial } from '../../../protocol/commands/index.js';
import { type ChatName, N8N, unknownTargetHint } from '../../../protocol/config/channels.js';
import { HalError } from '../../../protocol/errors.js';
import { sentence } from '../../../protocol/text.js';
import { type CommandHandler, prepareThenHandle, type Settings } from '../../core/index.js';
import type { Channels } from './channels.js';
import { CHAT_DESCRIPTORS } from './descriptors.js';
import { ChannelFailure, REQUEST_LIMIT_MS } from './failure.js';
import { postToN8n } from './n8n.js';
import { NO_SUBJECT, textMessage } from './port.js';

/** Shaped like a real event, but not logged. */
function testEvent(text: string): object {
  const event = { id: null, at: new Date().toISOString(), type: 'test', ...NO_SUBJECT, data: {} };
  return { ...event, text, stuckMs: null, dashboardUrl: null };
}

/** `channels test` bypasses the outbox, so that a person sees the service's own answer. */
export function testHandler(channels: Channels, settings: Settings): CommandHandler {
  const { config, health } = channels;

  function failed(target: string, failure: ChannelFailure): Trial {
    const { message, hint } = health.describe(failure);
    return { target, ok: false, detail: `${message} ${hint}` };
  }

  async function send(target: string, text: string): Promise<void> {
    const [key, place] = [randomUUID(), channels.channelOf(target)];
    if (!place) return config.n8n && postToN8n(config.n8n, { id: key, eventId: null, body: testEvent(text) });

    const chat = await channels.chat(place.name);
    const message = { ...textMessage(text), title: 'Hal-o-swarm', tone: 'good' } as const;
    const posted = await chat.post({ ...place, thread: null, key }, message);
    await chat.openThread?.(posted, 'Each run gets a thread like this');
  }

  async function tryTarget(target: string, by: string): Promise<Trial> {
    const timeoutError = (): Error =>
      new ChannelFailure('outage', 'There is no answer', 'Check the network.');
    try {
      await withTimeLimit(
        send(target, `${by} is testing ${target}. It works.`),
        REQUEST_LIMIT_MS,
        timeoutError,
      );
    } catch (error) {
      return failed(target, await channels.explain(target, error));
    }
    return { target, ok: true, detail: ['Delivered.', ...(target === N8N ? n8nWarnings() : [])].join(' ') };
  }

  function n8nWarnings(): string[] {
    const isRouted = settings.config.routes?.some(({ target }) => target === N8N) ?? true;
    return [
      ...(config.n8n?.secret === undefined ? ['It has no signature: set channels.n8n.secret.'] : []),
      ...(isRouted ? [] : ['No route leads here: add one with the target "n8n".']),
    ];
  }

  async function tryCommands(name: ChatName): Promise<Trial> {
    channels.reconnectNow(name);
    // An outage may be no more than a reconnection that is under way.
    await pollFor(
      () => channels.connectionOf(name) !== undefined && channels.connectionOf(name)?.kind !== 'outage',
      { timeoutMs: REQUEST_LIMIT_MS },
    );
    const failure = channels.connectionOf(name);
    if (failure !== null)
      return failed(name, failure ?? new ChannelFailure('outage', 'It is still connecting'));
    const { sendOnlyNotice } = await channels.chat(name);
    if (sendOnlyNotice) return { target: name, ok: true, detail: sendOnlyNotice };

    const listed = [config[name]?.operators, config[name]?.admins].flat().length;
    const nobody = `${CHAT_DESCRIPTORS[name].hasRoles ? "Only the server's administrators" : 'Nobody'} may change anything: set channels.${name}.operators.`;
    return {
      target: name,
      ok: true,
      detail: `Commands and buttons arrive. ${listed > 0 ? '' : nobody}`.trim(),
    };
  }

  return prepareThenHandle(channelsTestCommand, async ({ channel }, actor) => {
    const isWanted = (name: string): boolean =>
      channel === undefined || name === channel || name.startsWith(`${channel}#`);
    const trials = [
      ...channels.chatNames.filter(isWanted).map(tryCommands),
      ...channels.targets.filter(isWanted).map((target) => tryTarget(target, actor.name)),
    ];
    if (trials.length === 0) {
      const message = channel === undefined ? 'There are no channels.' : `There is no channel "${channel}".`;
      throw new HalError(
        'unknown_channel',
        message,
        sentence(unknownTargetHint(channel ?? '', channels.targets)),
      );
    }
    const items = await Promise.all(trials);
    return () => ({ items, next: null });
  });
}
