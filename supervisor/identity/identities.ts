import { isDeepStrictEqual } from 'node:util';
import { HalError } from '../../protocol/errors.js';
import type { Hello } from '../../protocol/wire.js';
import { maySee, type NodeCredential, type Tokens } from '../access/index.js';
import type { NodeTable } from '../fleet/index.js';
import type { Hub } from '../hub/index.js';
import type { Store } from '../store/index.js';

const MIGRATIONS = [
  `CREATE TABLE node_tokens (
     node_id TEXT PRIMARY KEY REFERENCES nodes, token_id TEXT NOT NULL, team TEXT, encrypted INTEGER NOT NULL);
   CREATE INDEX node_tokens_by_token ON node_tokens (token_id);`,
];

/** How a node last connected. */
export interface Binding {
  tokenId: string;
  team: string | null;
  encrypted: number;
}

/** A node belongs to the token that it connects with, so that no other token's holder can pose as it. */
export class NodeIdentities {
  constructor(private readonly needs: { store: Store; hub: Hub; tokens: Tokens; nodes: NodeTable }) {
    const { store, hub } = needs;
    store.migrate('identity', MIGRATIONS);

    hub.changes.on('introduced', (hello, { credential }) => this.vet(hello, credential));
    // Again, as another may have come while this one waited for a ping.
    hub.changes.prependListener('hello', (hello, { credential }) => this.vet(hello, credential));
    hub.changes.on('hello', ({ nodeId }, { credential: { tokenId, team }, isEncrypted }) => {
      const binding = { tokenId, team: team?.name ?? null, encrypted: Number(isEncrypted) };
      if (!isDeepStrictEqual(binding, this.bindingOf(nodeId)))
        store.transaction(() =>
          store
            .statement('REPLACE INTO node_tokens VALUES (@nodeId, @tokenId, @team, @encrypted)')
            .run({ nodeId, ...binding }),
        );
    });
  }

  bindingOf(nodeId: string): Binding | undefined {
    return this.needs.store
      .statement<Binding>('SELECT token_id AS tokenId, team, encrypted FROM node_tokens WHERE node_id = ?')
      .get(nodeId);
  }

  private vet({ nodeId, name, projects }: Hello, credential: NodeCredential): void {
    const foreign = projects.find((project) => !maySee(credential, project.name));
    if (foreign)
      throw new HalError(
        'unauthorized',
        `The token is for nodes of the team ${credential.team?.name}, whose projects do not include ${foreign.name}.`,
        "Take that project out of the agent's config, or add it to the team.",
      );

    const changeOver = `If it is that node with a new token, make the token with \`halctl token create NAME --access node --node NODE\`.`;
    if (!this.mayStandFor(nodeId, credential))
      throw new HalError(
        'node_conflict',
        `Node ${name} has the id of a node that connects with another token.`,
        `If this machine is a copy of that one, delete node.json from the data folder of its agent. ${changeOver}`,
      );

    const namesake = this.needs.nodes.named(name);
    if (namesake && !this.mayStandFor(namesake.id, credential))
      throw new HalError(
        'node_conflict',
        `The name "${name}" is that of a node that connects with another token.`,
        "Give this agent another `name`. If it replaces that node, revoke that node's token, or `halctl node remove` it.",
      );
  }

  private mayStandFor(nodeId: string, credential: NodeCredential): boolean {
    const held = this.bindingOf(nodeId);
    if (!held || held.tokenId === credential.tokenId) return true;
    if (credential.isServerToken || credential.nodeId === nodeId) return true;

    // The place of a node whose token is revoked goes to a new token, and to none that is at work elsewhere.
    const isVacant = this.needs.tokens.describe(held.tokenId).revokedAt !== null;
    const mayHaveIt = credential.team === null || credential.team.name === held.team;
    return isVacant && mayHaveIt && !this.isInUse(credential.tokenId);
  }

  private isInUse(tokenId: string): boolean {
    return (
      this.needs.store.statement<object>('SELECT 1 FROM node_tokens WHERE token_id = ?').get(tokenId) !==
      undefined
    );
  }
}
