import type { UseQueryResult } from '@tanstack/react-query';
import { type Overview, overviewCommand } from '../../protocol/commands/index.js';
import { useAnswer } from '../api/queries.js';
import { useApprovals } from '../approvals/use-approvals.js';
import { type Attention, attentionOf } from './attention.js';

const NODES_A_PAGE = 25;
const MOST_APPROVALS = 50;

/** With no choice it is the one answer that the frame and the overview share. */
export function useOverview(choice: { search?: string; after?: string } = {}): UseQueryResult<Overview> {
  return useAnswer(overviewCommand, { ...choice, limit: NODES_A_PAGE }, { pollMs: 5000, keepLast: true });
}

export function useAttention(): { data: Attention | undefined; error: Error | null } {
  const overview = useOverview();
  const approvals = useApprovals({ limit: MOST_APPROVALS });
  return {
    data: overview.data && approvals.data && attentionOf(overview.data, approvals.data),
    error: overview.error ?? approvals.error,
  };
}
