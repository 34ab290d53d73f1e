import type { AgentContext, SessionUpdate } from '@agentclientprotocol/sdk';
import type { Client } from '../client/client.js';

export interface SessionPorts {
  client: Client;
  editor: AgentContext;
  sessionId: string;
  /** The editor can show a form. */
  takesForms: boolean;
}

/** Tells the editor about one session. An editor that is gone is no error. */
export class Voice {
  private said = 0;

  constructor(private readonly ports: SessionPorts) {}

  async update(update: SessionUpdate): Promise<void> {
    const { editor, sessionId } = this.ports;
    await editor.notify('session/update', { sessionId, update }).catch(() => {});
  }

  /** Hal's own words, set apart from the model's. */
  async say(text: string): Promise<void> {
    const quoted = `\n\n${text.replace(/^/gm, '> ')}\n\n`;
    await this.update({
      sessionUpdate: 'agent_message_chunk',
      messageId: `hal-${++this.said}`,
      content: { type: 'text', text: quoted },
    });
  }
}
