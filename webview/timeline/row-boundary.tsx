import { Component, type ReactNode } from 'react';
import { messageOf } from '../../server/protocol/errors';
import { Notice } from '../controls';

/** Rows show what models and MCP servers send. One that cannot be shown must not take the page with it. */
export class RowBoundary extends Component<{ children: ReactNode }, { problem?: string }> {
  override state: { problem?: string } = {};

  static getDerivedStateFromError(error: unknown) {
    return { problem: messageOf(error) };
  }

  override render(): ReactNode {
    const { problem } = this.state;
    return problem === undefined ? (
      this.props.children
    ) : (
      <Notice severity="error">This cannot be shown: {problem}</Notice>
    );
  }
}
