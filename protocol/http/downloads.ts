import { API_PREFIX, type Command } from '../commands/definition.js';

/** A route that returns something other than JSON, and so is not a command. `path` includes any prefix. */
export interface Download extends Pick<Command, 'name' | 'summary' | 'access' | 'fleetWide'> {
  path: string;
  contentType: string;
  /** Each download is recorded in the audit trail. */
  audited?: true;
}

export const metricsDownload: Download = {
  name: 'metrics',
  summary: "The supervisor's metrics, for Prometheus.",
  access: 'viewer',
  fleetWide: true,
  path: '/metrics',
  contentType: 'text/plain; version=0.0.4; charset=utf-8',
};

export const backupDownload: Download = {
  name: 'backup download',
  summary: 'A backup that the supervisor still has.',
  access: 'admin',
  fleetWide: true,
  path: `${API_PREFIX}/backups/{name}`,
  contentType: 'application/gzip',
  audited: true,
};

export const DOWNLOADS = [metricsDownload, backupDownload];
