export interface AcpSettings {
  name: string;
  command: string[];
  /** The session mode to choose. Null leaves the agent's own. */
  mode: string | null;
  folder: string;
  endpointFile: string;
  env: NodeJS.ProcessEnv;
}
