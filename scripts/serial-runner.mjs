// Has jest run one project's files one after another, while those of other projects use both workers.

import TestRunner from 'jest-runner';

export default class SerialRunner extends TestRunner {
  isSerial = true;
}
