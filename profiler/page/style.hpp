#pragma once

#include <string_view>

namespace heddle::profiler {

inline constexpr std::string_view style_sheet = R"(
:root { color-scheme: light dark; --paper: #fff; --ink: #1b1f24; --faint: #5f6873; --rule: #e2e5e9;
  --card: #f4f6f8; --good: #1a8a5a; --bad: #cf3f2e }
@media (prefers-color-scheme: dark) {
  :root { --paper: #15181c; --ink: #e4e7eb; --faint: #9aa3ad; --rule: #2f353c; --card: #20252b;
    --good: #3dbb85; --bad: #f47766 } }
body { background: var(--paper); color: var(--ink); font: 14px/1.45 system-ui, sans-serif;
  max-width: 1400px; margin: 28px auto; padding: 0 20px }
h1 { font-size: 22px; margin: 0 }
h2 { font-size: 16px; margin: 24px 0 6px }
p { margin: 4px 0 }
a { color: inherit }
code { font: 12.5px ui-monospace, monospace; overflow-wrap: anywhere }
code span { display: inline-block }
small, figcaption, footer, th, .faint { color: var(--faint) }
small { display: block; font-size: 12px }
footer { margin-top: 20px; font-size: 13px }
li { white-space: pre-wrap }
.bad { color: var(--bad) }
.cards { display: flex; flex-wrap: wrap; gap: 12px; margin: 16px 0 }
.cards div { background: var(--card); border-radius: 8px; padding: 10px 16px }
.cards b { display: block; font-size: 26px }
.charts { display: grid; gap: 0 28px; grid-template-columns: repeat(auto-fill, minmax(min(480px, 100%), 1fr)) }
figure { margin: 0; max-width: 690px }
figcaption { font-size: 13px; padding-left: 9% }
svg text { fill: var(--faint); font-size: 12px }
svg .level { fill: var(--ink) }
.grid { stroke: var(--rule) }
.frame { fill: none; stroke: var(--faint); stroke-opacity: .5 }
.roof { stroke: var(--ink); stroke-width: 1.3 }
.tie { stroke: var(--faint); stroke-opacity: .35 }
circle { fill: var(--dot); fill-opacity: .85 }
circle.baseline { fill: transparent; stroke: var(--faint); stroke-opacity: .6 }
circle:hover { stroke: var(--ink); stroke-width: 2 }
.key { color: var(--ink); margin-right: 10px; white-space: nowrap }
.key::before { content: '\25cf\a0'; color: var(--dot) }
.c0 { --dot: #2f78d0 } .c1 { --dot: #ee8420 } .c2 { --dot: #1fa37a } .c3 { --dot: #d0479a }
.c4 { --dot: #8a63d2 } .c5 { --dot: #c4ad10 } .c6 { --dot: #2bb8d4 } .c7 { --dot: #a0643c }
.c8 { --dot: #e0453a } .c9 { --dot: #7fae2e }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { padding: 4px 8px; text-align: right; white-space: nowrap; border-bottom: 1px solid var(--rule) }
th { position: sticky; top: 0; z-index: 1; background: var(--paper); font-weight: 600 }
th:nth-child(2), td:nth-child(2) { text-align: left; white-space: normal; width: 100%; min-width: 240px }
tr { scroll-margin-top: 30vh }
tr:target, tr:hover { background: var(--card) }
.bar { position: relative; width: 160px; height: 14px }
.bar i { position: absolute; height: 100%; background: var(--good); print-color-adjust: exact }
.bar i.bad { background: var(--bad) }
.bar u { position: absolute; top: -14px; bottom: -14px; border-left: 1px solid var(--faint) }
)";

}  // namespace heddle::profiler
