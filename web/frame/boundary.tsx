import { Component, type ReactNode } from 'react';
import { messageOf } from '../../protocol/errors.js';
import { Empty, Page } from '../parts/layout.js';

interface Props {
  path: string;
  children: ReactNode;
}

interface State {
  path: string;
  failure: string | null;
}

/** Keeps the frame, and so Halt, when a page fails. Its code may be gone after an upgrade. */
export class Boundary extends Component<Props, State> {
  override state: State = { path: this.props.path, failure: null };

  static getDerivedStateFromError(error: unknown): Partial<State> {
    return { failure: messageOf(error) };
  }

  static getDerivedStateFromProps({ path }: Props, state: State): State {
    return path === state.path ? state : { path, failure: null };
  }

  override render(): ReactNode {
    if (this.state.failure === null) return this.props.children;
    return (
      <Page
        title="This page could not be shown"
        actions={<button onClick={() => location.reload()}>Reload</button>}
      >
        <Empty>The supervisor may have been away, or upgraded. The browser says: {this.state.failure}</Empty>
      </Page>
    );
  }
}
