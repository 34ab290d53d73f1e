import { isDeepStrictEqual } from 'node:util';
import { HalError } from '../../../protocol/errors.js';
import type { Hello } from '../../../protocol/wire.js';
import {
  type Alerts,
  type Capability,
  type HookHandler,
  maySee,
  type NodeCredential,
  on,
  type Store,
  type Tokens,
} from '../../core/index.js';
import { nodeAccepted, nodeRemoved, objectToNode } from '../hooks.js';
import type { NodeTable } from './table.js';

const MIGRATIONS = [
  `CREATE TABLE node_tokens (
     node_id TEXT PRIMARY KEY REFERENCES nodes, token_id TEXT NOT NULL, team TEXT, encrypted INTEGER NOT NULL);
   CREATE INDEX node_tokens_by_token ON node_tokens (token_id);`,
];

function foreignAlert(nodeId: string): string {
  return `foreign_projects/${nodeId}`;
}

/** How a node last connected. */
export interface Binding {
  tokenId: string;
  team: string | null;
  encrypted: number;
}

/** A node belongs to the token that it connects with, so that no other token's holder can pose as it. */
export class NodeIdentities implements Capability {
  readonly hookHandlers: HookHandler[];

  constructor(
    private readonly deps: {
      store: Store;
      tokens: Tokens;
      nodes: NodeTable;
      alerts: Alerts;
    },
  ) {
    const { store, alerts } = deps;
    store.migrate('identity', MIGRATIONS);

    this.hookHandlers = [
      on(objectToNode, (hello, { credential }) => this.objectionTo(hello, credential)),
      on(nodeAccepted, (hello, { credential }) => this.alertOnForeignProjects(hello, credential)),
      on(nodeRemoved, (nodeId) => alerts.clear(foreignAlert(nodeId))),
      on(nodeAccepted, ({ nodeId }, { credential: { tokenId, team }, isEncrypted }) => {
        const binding = { tokenId, team: team?.name ?? null, encrypted: Number(isEncrypted) };
        if (!isDeepStrictEqual(binding, this.bindingOf(nodeId)))
          store.transaction(() =>
            store
              .statement('REPLACE INTO node_tokens VALUES (@nodeId, @tokenId, @team, @encrypted)')
              .run({ nodeId, ...binding }),
          );
      }),
    ];
  }

  bindingOf(nodeId: string): Binding | undefined {
    return this.deps.store
      .statement<Binding>('SELECT token_id AS tokenId, team, encrypted FROM node_tokens WHERE node_id = ?')
      .get(nodeId);
  }

  /** The node is not refused for these, which would also cut its other runs off from the brakes. */
  private alertOnForeignProjects({ nodeId, name, projects }: Hello, credential: NodeCredential): void {
    const { alerts } = this.deps;
    const foreign = projects.map((project) => project.name).filter((project) => !maySee(credential, project));
    if (foreign.length === 0) return alerts.clear(foreignAlert(nodeId));

    alerts.raise(foreignAlert(nodeId), {
      message: `Node ${name} is of the team ${credential.team?.name}, and gets no run of ${foreign.join(', ')}.`,
      hint: "Take those out of the agent's config, or add them to the team.",
    });
  }

  private objectionTo({ nodeId, name }: Hello, credential: NodeCredential): HalError | undefined {
    const changeOver = `If it is that node with a new token, make the token with \`halctl token create NAME --access node --node NODE\`.`;
    if (!this.mayStandFor(nodeId, credential))
      return new HalError(
        'node_conflict',
        `Node ${name} has the id of a node that connects with another token.`,
        `If this machine is a copy of that one, delete the data folder of its agent. ${changeOver}`,
      );

    const namesake = this.deps.nodes.named(name);
    if (namesake && !this.mayStandFor(namesake.id, credential))
      return new HalError(
        'node_conflict',
        `The name "${name}" is that of a node that connects with another token.`,
        "Give this agent another `name`. If it replaces that node, revoke that node's token, or `halctl node remove` it.",
      );
    return undefined;
  }

  private mayStandFor(nodeId: string, credential: NodeCredential): boolean {
    const held = this.bindingOf(nodeId);
    if (!held || held.tokenId === credential.tokenId) return true;
    if (credential.isServerToken || credential.nodeId === nodeId || credential.succeeds === held.tokenId)
      return true;

    // The place of a node whose token is revoked goes to a new token, and to none that is at work elsewhere.
    const isVacant = this.deps.tokens.describe(held.tokenId).revokedAt !== null;
    const mayHaveIt = credential.team === null || credential.team.name === held.team;
    return isVacant && mayHaveIt && !this.isInUse(credential.tokenId);
  }

  private isInUse(tokenId: string): boolean {
    return (
      this.deps.store.statement<object>('SELECT 1 FROM node_tokens WHERE token_id = ?').get(tokenId) !==
      undefined
    );
  }
}
