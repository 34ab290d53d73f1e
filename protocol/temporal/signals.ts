/** Each is named for what has happened. None proves anything: the workflow asks the supervisor what is so. */
export type SignalName =
  // A person's commands
  | 'resume'
  | 'inject'
  | 'restart'
  | 'pause'
  | 'kill'
  | 'approve'
  | 'deny'
  | 'answer'
  | 'retry'
  | 'cancel'
  // A session and its node
  | 'turnBegan'
  | 'turnEnded'
  | 'compacted'
  | 'contextFull'
  | 'sessionLost'
  | 'jobEnded'
  | 'nodeChanged'
  | 'eventsMissed'
  | 'environmentChecked'
  // The run, and other runs
  | 'held'
  | 'released'
  | 'moved'
  | 'ended'
  | 'messageQueued'
  | 'childStarted'
  | 'runEnded'
  | 'mergeLockFreed'
  | 'milestoneChanged'
  | 'gatesChanged'
  | 'limitChanged'
  | 'configChanged';

export interface SignalPayload {
  /** Of what the workflow works on. One that has read this version has nothing to learn. */
  version: number;
  /** These two are for whoever reads the history. */
  by?: string | undefined;
  about?: string | undefined;
}

/** A step that has to be asked again after the next signal. */
export interface Pending {
  status: 'pending';
  /** Such as a command, or an approval. */
  waitingFor?: string;
}

/** A person, a brake or the session has overtaken what a step was decided on. */
export interface Interrupted {
  status: 'interrupted';
}

/** What a step answers that may have to wait, with the version that it has seen. */
export type Answer<Result> = (Result | Pending | Interrupted) & { version: number };
