import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { DEFAULT_CONTEXT_FOLDER } from '../../protocol/environment/names.js';
import { ProjectSpec } from '../../protocol/environment/spec.js';
import type { Briefing } from '../../protocol/tool-calls.js';
import { RecordFolder } from '../storage/record-folder.js';
import { readAgentMd } from './files/agent-md.js';
import { foldersOf, variablesOf } from './variables.js';

/** The supervisor sends each spec again, so one that another version has stored may count as none. */
const Stored = z.object({ spec: ProjectSpec.nullable().catch(null) });

/** Each project's spec as the supervisor last sent it. It is on disk, so it holds while the supervisor is away. */
export class ProjectSpecs {
  /** Its place in the agent's data folder. */
  static readonly FOLDER = 'specs';
  private readonly records: RecordFolder<{ spec: ProjectSpec | null }>;
  private readonly known = new Map<string, ProjectSpec | null>();

  constructor(
    folder: string,
    private readonly env: NodeJS.ProcessEnv,
  ) {
    this.records = new RecordFolder(folder, Stored);
  }

  get(project: string): ProjectSpec | null {
    if (!this.known.has(project)) this.known.set(project, this.records.get(project)?.spec ?? null);
    return this.known.get(project) ?? null;
  }

  put(project: string, spec: ProjectSpec | null): void {
    if (isDeepStrictEqual(this.known.get(project), spec)) return;
    this.known.set(project, spec);
    try {
      this.records.put(project, { spec });
    } catch {
      // A full disk is just what a check may have to tell of. The supervisor sends the spec again after a restart.
    }
  }

  contextFolderOf(project: string): string {
    return this.get(project)?.contextFolder ?? DEFAULT_CONTEXT_FOLDER;
  }

  /** The whole environment of the project's jobs. Its own variables win over those of the run. */
  environmentOf(project: string, ofRun: Record<string, string> = {}): NodeJS.ProcessEnv {
    return { ...this.env, ...ofRun, ...variablesOf(this.get(project), this.env) };
  }

  /** For a session that starts now. A person's edit of AGENT.md counts. */
  briefingOf(project: string, directory: string, ofRun: Record<string, string> = {}): Briefing {
    const spec = this.get(project);
    return {
      instructions: readAgentMd(directory) ?? spec?.agentMd ?? null,
      variables: { ...ofRun, ...variablesOf(spec, this.env) },
      readableFolders: foldersOf(spec),
    };
  }
}
