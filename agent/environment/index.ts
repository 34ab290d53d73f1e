// halctl's local mode imports this file, so the request handlers, which need the link, are not in it.
export { compareAgentMd } from './files/agent-md.js';
export { ProjectSpecs } from './specs.js';
export { surveyProject } from './survey.js';
export { writeProjectFiles } from './worktree-files.js';
export { Masker } from '../secrets/index.js';
