import { plural, strings } from '../lib/i18n';

const zh = (count: number) => count.toLocaleString('zh-CN');

export const t = strings(
  {
    title: 'Costs',
    subtitle: 'What keeps the team’s pushed runs failing, by the time that those runs took.',
    period: 'Period',
    lastDays: (days: number) => (days === 1 ? 'Last 24 hours' : `Last ${days} days`),
    runs: 'Runs',
    time: 'Time',
    lastRun: 'Last run',
    knownFix: 'Known fix',
    onlyCostliest: (count: number) => `These are the ${count} that cost most.`,
    causes: {
      title: 'Causes',
      about: 'A run with several causes counts for each.',
      subject: 'Cause',
      worst: 'On main',
      runs: (runs: number, worst: number) => `${plural(runs, 'run')}, ${worst.toLocaleString('en')} on main`,
      none: 'No run failed with a cause in this period.',
    },
    flakyTests: {
      title: 'Flaky tests',
      about: 'They failed and passed on one commit. A run is red if no retry made up for it.',
      subject: 'Test',
      worst: 'Red runs',
      runs: (runs: number, worst: number) => `${plural(runs, 'run')}, ${worst.toLocaleString('en')} red`,
      none: 'No test failed by chance in this period.',
    },
    none: 'No failure was pushed in this period',
    noneWhy: 'Runs count here once a CI job or a laptop pushes them, with a token that may contribute:',
  },
  {
    title: '成本',
    subtitle: '团队推送的运行因何失败，按这些运行的总耗时排序。',
    period: '时间范围',
    lastDays: (days) => (days === 1 ? '最近 24 小时' : `最近 ${days} 天`),
    runs: '运行次数',
    time: '总耗时',
    lastRun: '最近一次',
    knownFix: '已知修复',
    onlyCostliest: (count) => `只列出成本最高的 ${count} 项。`,
    causes: {
      title: '原因',
      about: '有多个原因的运行会分别计入每个原因。',
      subject: '原因',
      worst: '主分支',
      runs: (runs, worst) => `${zh(runs)} 次运行，主分支 ${zh(worst)} 次`,
      none: '这段时间内没有查明原因的失败运行。',
    },
    flakyTests: {
      title: '不稳定的测试',
      about: '它们在同一个提交上既失败过也通过过。重试也未能挽回的运行计为失败。',
      subject: '测试',
      worst: '导致失败',
      runs: (runs, worst) => `${zh(runs)} 次运行，失败 ${zh(worst)} 次`,
      none: '这段时间内没有偶然失败的测试。',
    },
    none: '这段时间内没有推送过失败的运行',
    noneWhy: 'CI 任务或本机用具有“贡献”权限的令牌推送运行后，就会计入这里：',
  },
);
