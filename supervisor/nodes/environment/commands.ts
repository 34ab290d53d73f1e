import {
  agentMdDiffCommand,
  agentMdShowCommand,
  agentMdSyncCommand,
  envCheckCommand,
  envDriftCommand,
  envStatusCommand,
} from '../../../protocol/commands/index.js';
import { AGENT_MD } from '../../../protocol/environment/names.js';
import {
  agentMdOf,
  checkSites,
  diffSites,
  driftOf,
  provisionSites,
} from '../../../protocol/environment/operations.js';
import { type CommandHandler, handle, prepareThenHandle, pageFrom, rowsAfter } from '../../core/index.js';
import type { ReportTable } from './reports.js';
import type { Sites } from './sites.js';

async function answering<Result>(answer: Promise<Result>): Promise<() => Result> {
  const result = await answer;
  return () => result;
}

export function environmentHandlers(sites: Sites, reports: ReportTable): CommandHandler[] {
  return [
    handle(envStatusCommand, ({ after, limit, status, ...choice }, actor) => {
      const offset = rowsAfter(after);
      const filter = { ...sites.filterOf(choice, actor), status };
      return pageFrom(reports.list(filter, actor, offset, limit + 1), offset, limit);
    }),

    handle(envDriftCommand, ({ after, limit, ...choice }, actor) => {
      const offset = rowsAfter(after);
      const drifted = reports.list({ ...sites.filterOf(choice, actor), driftedOnly: true }, actor);
      return pageFrom(drifted.flatMap(driftOf).slice(offset), offset, limit);
    }),

    prepareThenHandle(envCheckCommand, (choice, actor) => answering(checkSites(sites.chosen(choice, actor)))),

    prepareThenHandle(agentMdSyncCommand, ({ dryRun, force, ...choice }, actor) =>
      answering(provisionSites(sites.inManifest(choice, actor), { dryRun, force, only: AGENT_MD })),
    ),

    prepareThenHandle(agentMdDiffCommand, (choice, actor) =>
      answering(diffSites(sites.inManifest(choice, actor))),
    ),

    prepareThenHandle(agentMdShowCommand, async (choice, actor) => {
      const { project, spec } = sites.specOf(choice.project, actor);
      const [site] = choice.node === undefined ? [] : sites.inManifest(choice, actor);
      const content = site ? await agentMdOf(site) : spec.agentMd;
      return () => ({ project, node: site?.node ?? null, content });
    }),
  ];
}
