import type { Connection } from '@temporalio/client';
import { msToTs } from '@temporalio/common';
import { SEARCH_ATTRIBUTES } from '../../../protocol/temporal/index.js';
import type { Endpoint } from './endpoint.js';
import { DAY_MS } from '../../../protocol/durations.js';

const KEYWORD = 2;

/** The least that Temporal accepts. */
const SHORTEST_RETENTION_MS = 60 * 60 * 1000;

/** Readies the namespace for Hal's workflows, and tells whether it has Hal's search attributes. */
export async function prepareNamespace(
  connection: Connection,
  { namespace, retentionDays }: Endpoint,
): Promise<boolean> {
  const { workflowService, operatorService } = connection;
  await workflowService.describeNamespace({ namespace });

  if (retentionDays !== null) {
    const workflowExecutionRetentionTtl = msToTs(
      Math.max(SHORTEST_RETENTION_MS, Math.round(retentionDays * DAY_MS)),
    );
    await workflowService.updateNamespace({ namespace, config: { workflowExecutionRetentionTtl } });
  }

  const names = Object.values(SEARCH_ATTRIBUTES);
  const searchAttributes = Object.fromEntries(names.map((name) => [name, KEYWORD]));
  try {
    await operatorService.addSearchAttributes({ namespace, searchAttributes });
    return true;
  } catch {
    // Temporal Cloud lets no client add them, but its operator may have.
    return hasSearchAttributes(connection, namespace);
  }
}

/** A query may name only attributes that exist, and needs no more rights than a worker has. */
export async function hasSearchAttributes(
  { workflowService }: Connection,
  namespace: string,
): Promise<boolean> {
  const query = Object.values(SEARCH_ATTRIBUTES)
    .map((name) => `${name} = ''`)
    .join(' AND ');
  return workflowService.countWorkflowExecutions({ namespace, query }).then(
    () => true,
    () => false,
  );
}
