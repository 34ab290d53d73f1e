import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { withDirectLoopback } from '../../platform/proxy/rules.js';
import { DEFAULT_CONTEXT_FOLDER } from '../../protocol/environment/names.js';
import { ProjectSpec } from '../../protocol/environment/spec.js';
import type { SessionEnvironment } from '../../protocol/tool-calls.js';
import { RecordFolder } from '../storage/record-folder.js';
import { readAgentMd } from './files/agent-md.js';
import { foldersOf, variablesOf } from './variables.js';

/** An unreadable spec counts as none, as the supervisor sends it again. */
const Stored = z.object({ spec: ProjectSpec.nullable().catch(null) });

/** Each project's spec as the supervisor last sent it, kept on disk for when the supervisor is down. */
export class ProjectSpecs {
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
      // A full disk must not fail the check that would report it. The supervisor resends the spec after a restart.
    }
  }

  contextFolderOf(project: string): string {
    return this.get(project)?.contextFolder ?? DEFAULT_CONTEXT_FOLDER;
  }

  /** The environment of the project's jobs. */
  environmentOf(project: string, ofRun: Record<string, string> = {}): NodeJS.ProcessEnv {
    return { ...this.env, ...this.ownVariablesOf(project, ofRun) };
  }

  /** For a new session. The AGENT.md on disk wins over the template. */
  briefingOf(project: string, directory: string, ofRun: Record<string, string> = {}): SessionEnvironment {
    const spec = this.get(project);
    return {
      instructions: readAgentMd(directory) ?? spec?.agentMd ?? null,
      variables: this.ownVariablesOf(project, ofRun),
      readableFolders: foldersOf(spec),
    };
  }

  /** The project's variables win over the run's. */
  private ownVariablesOf(project: string, ofRun: Record<string, string>): Record<string, string> {
    return withDirectLoopback({ ...ofRun, ...variablesOf(this.get(project), this.env) }, this.env);
  }
}
