import {
  Activity,
  Blocks,
  BookOpen,
  History,
  Hourglass,
  LayoutDashboard,
  MessageSquare,
  Settings,
  type LucideIcon,
} from 'lucide-preact';
import type { ComponentType } from 'preact';
import type { Need } from '../lib/caller';

export type PageModule = Promise<{ default: ComponentType }>;

export interface PageEntry {
  /** The route's first segment, and the key of its name. */
  id: 'dashboard' | 'runs' | 'costs' | 'chat' | 'sessions' | 'kb' | 'plugins' | 'settings';
  icon: LucideIcon;
  needsConfig?: boolean;
  /** For a token that falls short of this, the sidebar leaves the page out. */
  needs?: Need;
  /** What lies under the page, such as a conversation, is for every token. */
  hasOpenItems?: boolean;
  load: () => PageModule;
}

export const PAGES: PageEntry[] = [
  { id: 'dashboard', icon: LayoutDashboard, needsConfig: true, load: () => import('../dashboard') },
  { id: 'runs', icon: Activity, load: () => import('../runs') },
  { id: 'costs', icon: Hourglass, load: () => import('../costs') },
  {
    id: 'chat',
    icon: MessageSquare,
    needsConfig: true,
    needs: 'contribute',
    hasOpenItems: true,
    load: () => import('../chat'),
  },
  { id: 'sessions', icon: History, load: () => import('../sessions') },
  { id: 'kb', icon: BookOpen, load: () => import('../kb') },
  { id: 'plugins', icon: Blocks, needs: 'read all', load: () => import('../plugins') },
  { id: 'settings', icon: Settings, needsConfig: true, needs: 'administer all', load: () => import('../settings') },
];
