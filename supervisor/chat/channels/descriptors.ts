import type { ChannelsConfig, ChatName } from '../../../protocol/config/channels.js';
import * as listed from './listed.js';
import type { Chat, ChatDescriptor } from './port.js';

type ChatConfigs = { [Name in ChatName]: NonNullable<ChannelsConfig[Name]> };

export const CHAT_DESCRIPTORS: { [Name in ChatName]: ChatDescriptor<ChatConfigs[Name]> } = listed;

export async function openChat<Name extends ChatName>(
  name: Name,
  config: ChatConfigs[Name] | undefined,
): Promise<Chat> {
  if (!config) throw new Error(`${name} is not configured.`);
  return CHAT_DESCRIPTORS[name].open(config);
}
