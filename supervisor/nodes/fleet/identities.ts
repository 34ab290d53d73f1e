import { HalError } from '../../../protocol/errors.js';
import type { Hello } from '../../../protocol/wire.js';
import {
  type Capability,
  column,
  type CoreServices,
  maySee,
  type NodeCredential,
  on,
  type RowOf,
  type Table,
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

const COLUMNS = {
  nodeId: column.text,
  tokenId: column.text,
  team: column.textOrNull,
  encrypted: column.flag,
};

/** How a node last connected. */
export type Binding = Omit<RowOf<typeof COLUMNS>, 'nodeId'>;

/** A node belongs to the token that it connects with, so that no other token's holder can pose as it. */
export class NodeIdentities implements Capability {
  readonly hookHandlers = [
    on(objectToNode, (hello, { credential }) => this.objectionTo(hello, credential)),
    on(nodeAccepted, (hello, { credential }) => this.alertOnForeignProjects(hello, credential)),
    on(nodeRemoved, (nodeId) => this.deps.alerts.clear(foreignAlert(nodeId))),
    on(nodeAccepted, ({ nodeId }, { credential: { tokenId, team }, isEncrypted }) => {
      const binding = { nodeId, tokenId, team: team?.name ?? null, encrypted: isEncrypted };
      if (!this.table.has(binding)) this.deps.store.transaction(() => this.table.insert(binding, 'update'));
    }),
  ];
  private readonly table: Table<'nodeTokens', typeof COLUMNS>;

  constructor(private readonly deps: CoreServices & { nodes: NodeTable }) {
    const { store } = deps;
    this.table = store.migrate('identity', MIGRATIONS).table('nodeTokens', COLUMNS);
  }

  bindingOf(nodeId: string): Binding | undefined {
    return this.table.find({ nodeId });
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
    if (!this.mayConnectAs(nodeId, credential))
      return new HalError(
        'node_conflict',
        `Node ${name} has the id of a node that connects with another token.`,
        `If this machine is a copy of that one, delete the data folder of its agent. ${changeOver}`,
      );

    const namesake = this.deps.nodes.named(name);
    if (namesake && !this.mayConnectAs(namesake.id, credential))
      return new HalError(
        'node_conflict',
        `The name "${name}" is that of a node that connects with another token.`,
        "Give this agent another `name`. If it replaces that node, revoke that node's token, or `halctl node remove` it.",
      );
    return undefined;
  }

  private mayConnectAs(nodeId: string, credential: NodeCredential): boolean {
    const bound = this.bindingOf(nodeId);
    if (!bound || bound.tokenId === credential.tokenId) return true;
    if (credential.isServerToken || credential.nodeId === nodeId || credential.succeeds === bound.tokenId)
      return true;

    // Once a node's token is revoked, a token that no other node uses may take the node over.
    const isRevoked = this.deps.tokens.describe(bound.tokenId).revokedAt !== null;
    const isTeamAllowed = credential.team === null || credential.team.name === bound.team;
    return isRevoked && isTeamAllowed && !this.table.has({ tokenId: credential.tokenId });
  }
}
