// halctl's local mode imports this file, so the request handlers, which need the link, are not in it.
export { compareAgentMd } from './files/agent-md.js';
export { ProjectSpecs } from './specs.js';
export { surveyProject, writeProjectFiles } from './survey.js';
export { Masker } from '../secrets/index.js';
