// The guild's text channels and their threads.
import { Form, apiError } from './errors.js';
import { Intent } from './gateway.js';
import { now } from './guild.js';

export const ChannelType = { text: 0, publicThread: 11, privateThread: 12 };

function checkThreadName(name) {
  const form = new Form();
  form.required('name', name, 100);
  form.finish();
}

export function createChannels({ ids, gateway }) {
  const channels = new Map();
  for (const [id, name] of [
    [ids.channel, 'general'],
    [ids.otherChannel, 'alerts'],
  ]) {
    channels.set(id, {
      id,
      name,
      type: ChannelType.text,
      guild_id: ids.guild,
      position: 0,
      permission_overwrites: [],
    });
  }

  function channelById(id) {
    if (!channels.has(id)) throw apiError(404, 10003, 'Unknown Channel');
    return channels.get(id);
  }

  /** A thread started from a message has that message's id, so a message can have only one. */
  function createThread(parentId, id, body, type) {
    if (channelById(parentId).thread_metadata)
      throw apiError(400, 50024, 'Cannot execute action on this channel type');
    if (channels.has(id)) throw apiError(400, 160004, 'A thread has already been created for this message');
    checkThreadName(body.name);
    const thread_metadata = {
      archived: false,
      locked: false,
      archive_timestamp: now(),
      auto_archive_duration: body.auto_archive_duration ?? 1440,
    };
    const thread = {
      id,
      type,
      name: body.name,
      guild_id: ids.guild,
      parent_id: parentId,
      owner_id: ids.application,
      thread_metadata,
    };
    channels.set(id, thread);
    gateway.dispatch('THREAD_CREATE', { ...thread, newly_created: true }, Intent.guilds);
    return thread;
  }

  function updateThread(thread, { name = thread.name, archived, locked }) {
    const metadata = thread.thread_metadata;
    if (!metadata) throw apiError(403, 50013, 'Missing Permissions');
    if (metadata.archived && archived !== false) throw apiError(400, 50083, 'Thread is archived');
    checkThreadName(name);
    thread.name = name;
    Object.assign(metadata, { archived: archived ?? metadata.archived, locked: locked ?? metadata.locked });
    gateway.dispatch('THREAD_UPDATE', thread, Intent.guilds);
    return thread;
  }

  return {
    channelById,
    createThread,
    updateThread,
    textChannels: () => [...channels.values()].filter((channel) => !channel.thread_metadata),
    threads: () => [...channels.values()].filter((channel) => channel.thread_metadata),
  };
}
