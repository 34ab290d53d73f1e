import type { Alerts } from '../alerts/alerts.js';

/** Longer than any activity may take. */
const PATIENCE_MS = 15 * 60_000;
const ALERTS = 'workflow/';

/** Knows how far each workflow has read, and so which one no longer answers its signals, as after a bug in its code. */
export class UnreadSignals {
  private readonly readVersions = new Map<string, number>();
  /** The oldest counts, or a busy session would put the alert off for ever. */
  private readonly unreadSince = new Map<string, number>();

  constructor(private readonly alerts: Alerts) {}

  isRead(key: string, version: number): boolean {
    return (this.readVersions.get(key) ?? 0) >= version;
  }

  /** Call for each new signal. One from before this start may have been read then, and does not count. */
  track(key: string): void {
    if (!this.readVersions.has(key)) this.markRead(key, 0);
  }

  markSent(key: string, version: number): void {
    const isUnread = this.readVersions.has(key) && !this.isRead(key, version);
    if (isUnread && !this.unreadSince.has(key)) this.unreadSince.set(key, Date.now());
  }

  markRead(key: string, version: number): void {
    this.readVersions.set(key, version);
  }

  /** It has taken a step, or cannot have had its signal. */
  excuse(key: string): void {
    this.unreadSince.delete(key);
  }

  forget(key: string): void {
    this.readVersions.delete(key);
    this.unreadSince.delete(key);
  }

  alertOnStuck(subjectOf: (key: string) => { workflowId: string; project: string | undefined }): void {
    const stuck = [...this.unreadSince].filter(([, since]) => Date.now() - since >= PATIENCE_MS);
    const alerts = stuck.map(([key]) => {
      const { workflowId, project } = subjectOf(key);
      const message = `The workflow ${workflowId} has stopped answering its signals, so nothing supervises its work.`;
      return { key, message, hint: 'The Temporal UI shows why. `kill` still works.', subject: { project } };
    });
    this.alerts.replaceAll(ALERTS, alerts);
  }
}
