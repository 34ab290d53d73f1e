import type { AgentContext, SessionUpdate } from '@agentclientprotocol/sdk';
import type { Client } from '../client/client.js';

export interface SessionDeps {
  client: Client;
  editor: AgentContext;
  sessionId: string;
  /** Whether the editor supports ACP's form elicitation. */
  supportsForms: boolean;
}

/** Sends `session/update` notifications for one session. Errors are ignored, because the editor may have closed. */
export class EditorNotifier {
  private messageCount = 0;

  constructor(private readonly deps: SessionDeps) {}

  async sendUpdate(update: SessionUpdate): Promise<void> {
    const { editor, sessionId } = this.deps;
    await editor.notify('session/update', { sessionId, update }).catch(() => {});
  }

  /** Sends a message from Hal, as a block quote to set it apart from the model's output. */
  async send(text: string): Promise<void> {
    const quoted = `\n\n${text.replace(/^/gm, '> ')}\n\n`;
    await this.sendUpdate({
      sessionUpdate: 'agent_message_chunk',
      messageId: `hal-${++this.messageCount}`,
      content: { type: 'text', text: quoted },
    });
  }
}
