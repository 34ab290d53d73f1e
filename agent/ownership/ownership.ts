import { Mutex } from 'async-mutex';
import { runCautioned } from '../../protocol/events/index.js';
import { snapshotRef } from '../../protocol/requests.js';
import { listSome } from '../../protocol/text.js';
import type { EventSink } from '../link/index.js';
import {
  currentBranch,
  describeSkipped,
  explainingFailure,
  hasCommit,
  ignoredEntries,
  resolveCommit,
  type TakenSnapshot,
  takeSnapshot,
  unfinishedOperation,
  type Workspace,
} from '../workspace/index.js';
import { attributeTo, attributeToPerson, type Span } from './attribution.js';
import { ledgerFromFirstSnapshot } from './first-ledger.js';
import { type Author, blankLedger, changesOfPerson, type Ledger, readLedger, writeLedger } from './ledger.js';
import { findPersonalCommits } from './personal-content.js';
import { type RunFiles, sortFiles } from './run-files.js';
import { Safeguard } from './safeguard.js';
import { changedSetupFiles, hideSetupFiles } from './setup-files.js';
import { noteStashes } from './stashes.js';
import { Survey } from './survey.js';

export type { Author, Span };

/** A run in its directory. */
export interface Holder extends Workspace {
  runId: string;
  project: string;
}

interface Look {
  /** In place of whoever is on record as writing. */
  author?: Author | undefined;
  idle?: Span[];
  isEnd?: boolean;
}

/** With none, nothing of Hal's has been at work in the project's own directory. */
function authorOf({ writers, holder }: Ledger): Author | undefined {
  const authors = [...writers.values()].map(({ author }) => author);
  return authors.includes('run') ? 'run' : (authors[0] ?? (holder.isPersons ? undefined : 'run'));
}

/**
 * Knows whose each uncommitted change is: a person's, the run's, or that of `setup` or verify. It looks at the files
 * whenever a turn or a job begins or ends, and puts back what one of those has destroyed of a person's.
 */
export class Ownership {
  private readonly locks = new Map<string, Mutex>();

  constructor(
    /** For copies of ignored files. */
    private readonly folder: string,
    private readonly sink: EventSink,
    readonly isWorktree: (directory: string) => boolean,
  ) {}

  /** The paths with a person's uncommitted changes. It records nothing, so anybody may ask at any time. */
  async personalPaths(workspace: Workspace): Promise<string[]> {
    return this.exclusively(workspace, async () => {
      const { ledger, survey } = await this.asVisitorSees(workspace);
      return changesOfPerson(ledger).flatMap(([path]) => (survey.uncommitted.has(path) ? path : []));
    });
  }

  /** For a run that only visits a directory, whether or not another has it. */
  async filesAround(workspace: Workspace): Promise<RunFiles> {
    return this.exclusively(workspace, async () => {
      const { ledger, survey } = await this.asVisitorSees(workspace);
      return sortFiles(ledger, survey);
    });
  }

  private async asVisitorSees(workspace: Workspace): Promise<{ ledger: Ledger; survey: Survey }> {
    const survey = await Survey.of(workspace);
    const nobody = { runId: '', project: '', branch: null, isPersons: true };
    const ledger = (await readLedger(workspace)) ?? blankLedger(nobody, survey.head);
    if (authorOf(ledger) === undefined) await attributeToPerson(ledger, survey);
    return { ledger, survey };
  }

  /** A run gets the directory. What `bringFiles` leaves uncommitted, if it says true, is its own. Gives the person's paths. */
  async begin(run: Holder, bringFiles: () => Promise<boolean>): Promise<string[]> {
    const { runId, project, directory } = run;
    return this.exclusively(run, async () => {
      const holder = { runId, project, branch: null, isPersons: !this.isWorktree(directory) };
      const survey = await Survey.of(run);
      const ledger: Ledger = { ...((await readLedger(run)) ?? blankLedger(holder, survey.head)), holder };
      ledger.writers.clear();
      if (holder.isPersons) await attributeToPerson(ledger, survey);
      // A new worktree may differ from its commit at once, through a post-checkout hook or line endings.
      else if (!(await hasCommit(directory, snapshotRef(runId, 'start'))))
        await attributeTo('setup', ledger, survey, []);
      for (const path of ledger.foreign.keys())
        if (!survey.uncommitted.has(path)) ledger.foreign.delete(path);

      const hasBrought = await bringFiles();
      if (hasBrought) ledger.foreign.clear();
      ledger.originals.clear();
      await this.safeguardOf(run, ledger).noteIgnored(survey, 0);
      noteStashes(ledger, survey, holder.isPersons);
      ledger.holder.branch = await currentBranch(directory);
      ledger.ignored = (await ignoredEntries(run)).map((path) => path.replace(/\/$/, ''));
      await this.record({ ...ledger, beganAt: Date.now() }, hasBrought ? await Survey.of(run) : survey);
      return changesOfPerson(ledger).map(([path]) => path);
    });
  }

  /** A turn or a job is about to begin. */
  async enter(run: Holder, writerId: string, author: Author): Promise<void> {
    await this.withLedger(run, async (ledger) => {
      const key = `${run.runId}/${writerId}`;
      if (ledger.writers.has(key)) return;
      const survey = await this.look(run, ledger, {});
      ledger.writers.set(key, { author, hasWritten: false });
      await this.record(ledger, survey);
    });
  }

  /** It has ended. Gives the files' tree if the run has changed any meanwhile. */
  async leave(run: Holder, writerId: string, author: Author, idle: Span[] = []): Promise<string | null> {
    return this.withLedger(run, async (ledger) => {
      const key = `${run.runId}/${writerId}`;
      // A turn that a person began in the harness has not entered.
      const writer = ledger.writers.get(key) ?? { author, hasWritten: false };
      ledger.writers.set(key, writer);
      if (author === 'setup') await hideSetupFiles(run.directory, ledger);
      const isAlone = ledger.writers.size === 1 && ledger.holder.isPersons;
      const survey = await this.look(run, ledger, { idle: isAlone ? idle : [] });
      ledger.writers.delete(key);
      await this.record(ledger, survey);
      return writer.hasWritten ? survey.tree : null;
    });
  }

  /** With an `author`, the changes since the last look are put down to that one. */
  async filesOf(run: Holder, author?: Author): Promise<RunFiles> {
    return this.withLedger(run, async (ledger) => {
      const survey = await this.look(run, ledger, { author });
      await this.record(ledger, survey);
      return sortFiles(ledger, survey);
    });
  }

  /** As `filesOf`, for a reader: it records nothing, and changes no file. */
  async peek(run: Holder): Promise<RunFiles> {
    return this.withLedger(run, async (ledger) => {
      const survey = await Survey.of(run);
      const author = authorOf(ledger);
      await (author ? attributeTo(author, ledger, survey, []) : attributeToPerson(ledger, survey));
      return sortFiles(ledger, survey);
    });
  }

  /** A snapshot for recovery. It names what it has to leave out. */
  async snapshot(run: Holder, label: string, substitutes?: RunFiles['substitutes']): Promise<TakenSnapshot> {
    const taken = await takeSnapshot(run, snapshotRef(run.runId, label), substitutes);
    if (taken.skipped.size > 0)
      this.caution(run, `No snapshot holds ${listSome(describeSkipped(taken.skipped))}.`);
    return taken;
  }

  /** The run has ended or gone, with all its turns and jobs. */
  async end(run: Holder): Promise<RunFiles> {
    return this.withLedger(run, async (ledger) => {
      const isHolder = ledger.holder.runId === run.runId;
      const survey = await this.look(run, ledger, { isEnd: isHolder });
      for (const key of ledger.writers.keys())
        if (isHolder || key.startsWith(`${run.runId}/`)) ledger.writers.delete(key);
      await this.record(ledger, survey);
      if (isHolder) await this.safeguardOf(run, ledger).dispose();
      return sortFiles(ledger, survey);
    });
  }

  private async look(
    run: Holder,
    ledger: Ledger,
    { author = authorOf(ledger), idle = [], isEnd = false }: Look,
  ): Promise<Survey> {
    const { directory } = run;
    const { isPersons, branch } = ledger.holder;
    const [survey, operation, branchNow] = await Promise.all([
      Survey.of(run),
      unfinishedOperation(directory),
      currentBranch(directory),
    ]);
    const hasSwitched = isPersons && operation === undefined && branchNow !== branch;
    const safeguard = this.safeguardOf(run, ledger);
    const hidden = await changedSetupFiles(directory, ledger);
    if (author === 'run' && hidden.length > 0)
      this.caution(
        run,
        `The run changed files that setup made, which no result holds unless they are added with \`git add --force\`: ${listSome(hidden)}.`,
      );

    if (author === undefined) {
      await attributeToPerson(ledger, survey);
      await safeguard.noteIgnored(survey, ledger.lookedAt);
      noteStashes(ledger, survey, true);
      if (isEnd) await safeguard.restoreRest();
      return survey;
    }

    // What a switch of branch has changed is nobody's work.
    const compared = hasSwitched ? { ...ledger, head: survey.head } : ledger;
    if ((await attributeTo(author, compared, survey, idle)) && author === 'run')
      for (const writer of ledger.writers.values()) writer.hasWritten = true;
    const tip =
      hasSwitched && branch !== null ? await resolveCommit(directory, `refs/heads/${branch}`) : survey.head;
    await findPersonalCommits(directory, ledger, tip);
    if (!isPersons) return survey;

    const isSettled = operation === undefined && !hasSwitched;
    const latest = (await safeguard.restore(survey, { isEnd, isSettled })) ? await Survey.of(run) : survey;
    noteStashes(ledger, latest, false);
    return latest;
  }

  private caution({ project, runId }: Holder, caution: string): void {
    this.sink.emit(runCautioned, { project, runId }, { caution });
  }

  private async record(ledger: Ledger, survey: Survey): Promise<void> {
    const uncommitted = new Map([...survey.uncommitted].map(([path, { after }]) => [path, after]));
    await writeLedger(survey.workspace, { ...ledger, head: survey.head, uncommitted, lookedAt: Date.now() });
  }

  private safeguardOf(run: Holder, ledger: Ledger): Safeguard {
    return new Safeguard(this.folder, run, ledger, (text) => this.caution(run, text));
  }

  private async withLedger<Value>(run: Holder, work: (ledger: Ledger) => Promise<Value>): Promise<Value> {
    return this.exclusively(run, async () =>
      work((await readLedger(run)) ?? (await this.ledgerFromStart(run))),
    );
  }

  private async ledgerFromStart(run: Holder): Promise<Ledger> {
    const { runId, project, directory } = run;
    const [branch, isPersons] = [await currentBranch(directory), !this.isWorktree(directory)];
    const { ledger, hasStarted } = await ledgerFromFirstSnapshot(run, { runId, project, branch, isPersons });
    const survey = await this.look(run, ledger, { author: hasStarted ? 'run' : undefined });
    await this.record(ledger, survey);
    return (await readLedger(run)) ?? ledger;
  }

  private async exclusively<Value>({ directory }: Workspace, work: () => Promise<Value>): Promise<Value> {
    const lock = this.locks.get(directory) ?? new Mutex();
    this.locks.set(directory, lock);
    try {
      return await lock.runExclusive(() => explainingFailure(directory, work));
    } finally {
      if (!lock.isLocked()) this.locks.delete(directory);
    }
  }
}
