import { createRequire } from 'node:module';
import type * as Discord from 'discord.js';
import { type ClientOptions, WebSocket } from 'ws';
import { loadProxyAgents } from '../../../../platform/proxy/agents.js';
import { hasProxy } from '../../../../platform/proxy/rules.js';

/**
 * discord.js has no option for its gateway's proxy. It takes the class `WebSocket` from `ws` as it loads, so for that
 * moment the class is one that asks for the proxy. Its REST calls go the way of `fetch`.
 */
export async function importDiscord(): Promise<typeof Discord> {
  if (!hasProxy()) return import('discord.js');

  const agentFor = await loadProxyAgents();
  class ProxiedWebSocket extends WebSocket {
    constructor(address: string, protocols: string[], options: ClientOptions) {
      super(address, protocols, { ...options, agent: agentFor(address) });
    }
  }
  const require: (name: string) => object = createRequire(import.meta.url);
  const ws = Object.assign(require('ws'), { WebSocket: ProxiedWebSocket });
  return import('discord.js').finally(() => Object.assign(ws, { WebSocket }));
}
