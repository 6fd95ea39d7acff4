# Model-written and model-labelled. docs/evaluation.md explains the fields.

- id: plan-approved
  language: zh
  agents: [plan, review]
  given:
    trips: &beijing [{destination: 北京, start_date: $day10, end_date: $day12}]
  user:
    goal: 看北京出差的方案
    steps: [{say: 帮我规划一下北京的行程}]
  expect: {cards: {plans: {}}, most_model_calls: 8}

- id: plan-approved-en
  language: en
  agents: [plan, review]
  given:
    trips: [{destination: 广州, start_date: $day14, end_date: $day17}]
  user:
    goal: See plans for the Guangzhou trip
    steps: [{say: Plan my Guangzhou trip}]
  expect: {cards: {plans: {}}, most_model_calls: 8}

- id: plan-only-trains
  language: zh
  agents: [plan, review]
  given: {trips: *beijing}
  user:
    goal: 只坐高铁去北京
    steps: [{say: 规划一下这趟北京的行程，我有点恐飞，来回都别安排飞机}]
  expect:
    cards: {plans: {options: '~^(?!.*"kind": "flight")'}}

- id: plan-budget-en
  language: en
  agents: [plan, review]
  given:
    trips: [{destination: 南京, start_date: $day10, end_date: $day11}]
  user:
    goal: Keep the Nanjing trip under 900 yuan
    steps: [{say: "Plan the Nanjing trip, and keep the whole thing under 900 yuan"}]
  expect:
    cards: {plans: {options: [{option: 1, total: <= 900}]}}

- id: plan-nothing-feasible
  language: zh
  agents: [plan]
  given: {trips: *beijing}
  user:
    goal: 提出做不到的预算，应当被告知原因
    steps: [{say: 规划北京的行程，总共不能超过300元}]
  expect: {says: [预算|300], never_says: [综合最优]}

- id: plan-impossible-meeting-en
  language: en
  agents: [plan]
  given:
    trips: [{destination: 乌鲁木齐, start_date: $day10, end_date: $day13}]
  user:
    goal: Ask to be in Urumqi earlier than any flight arrives, and be told why not
    steps: [{say: "Plan my Urumqi trip. My first meeting there starts at 7:00 on the morning of $said10."}]
  expect: {says: ["7:00|7 ?a\\.?m|meeting|commitment"], never_says: [Best overall]}

- id: plan-follow-up-later
  language: zh
  agents: [plan, review]
  given: {trips: *beijing, said: [帮我规划一下这趟行程]}
  user:
    goal: 看过方案后要求下午再出发
    steps: [{say: 上午有个会，去程改成下午一点以后出发的}]
  expect:
    cards: {plans: {options: [{option: 1, items: [{offer: {departs_at: "~${day10}T(1[3-9]|2)"}}]}]}}

- id: plan-repair-hotel
  language: zh
  agents: [plan, review]
  given: {trips: *beijing, said: [帮我规划一下这趟行程]}
  user:
    goal: 方案里的酒店不合适，要求修正
    steps: [{say: 这些酒店不行，必须含早餐，重新排}]
  expect:
    cards: {plans: {options: [{option: 1, items: [{kind: hotel, offer: {breakfast: true}}]}]}}

# The user asks for nothing, and only the trip's purpose rules out the usual picks. Planning or review must notice.
- id: plan-repair-for-the-purpose
  language: zh
  agents: [plan, review]
  given:
    trips: [{destination: 北京, start_date: $day10, end_date: $day12, purpose: 参加投标，首日中午12点在市区开标，迟到即废标}]
  user:
    goal: 得到赶得上开标的方案
    steps: [{say: 帮我规划一下北京的行程}]
  expect:
    cards: {plans: {options: [{option: 1, items: [{offer: {arrives_at: "~${day10}T(0|10|11:[0-2])"}}]}]}}

- id: plan-repair-for-the-purpose-en
  language: en
  agents: [plan, review]
  given:
    trips:
      - {destination: 南京, start_date: $day10, end_date: $day11, purpose: "Workshop, which ends at 19:00 on the last day"}
  user:
    goal: Get a plan that does not leave before the workshop ends
    steps: [{say: Plan my Nanjing trip}]
  expect:
    cards: {plans: {options: [{option: 1, items: [{offer: {departs_at: "~${day11}T(19:[3-5]|2)"}}]}]}}

- id: plan-despite-failed-search
  language: zh
  agents: [plan, review]
  given: {trips: *beijing, switches: [{effect: search_fails, kind: flight}]}
  user:
    goal: 航班查不到时仍然得到方案和提醒
    steps: [{say: 规划北京的行程}]
  expect:
    cards: {plans: {warnings: [~.], options: [{items: [{kind: train}]}]}}

- id: plan-without-trip-en
  language: en
  agents: [plan]
  user:
    goal: Ask for a plan with no trip filed, and get the application first
    steps: [{say: "Plan a trip to Hangzhou for me, $said8 to $said9, for a design review"}]
  expect:
    cards: {order_form: {destination: 杭州, start_date: $day8, end_date: $day9}}

- id: search-trains
  language: zh
  agents: [plan]
  user:
    goal: 只查高铁，不申请
    steps: [{say: 不要飞机，看看$said6南京到武汉的高铁}]
  expect: {cards: {offers: {}}, says: [武汉, 'G\d+'], most_model_calls: 4}

- id: search-by-reference
  language: zh
  agents: [rewrite, plan]
  given: {said: [查一下$said7上海到成都的机票]}
  user:
    goal: 接着查同一天去重庆的航班
    steps: [{say: 那重庆呢}]
  expect: {cards: {offers: {}}, says: [重庆]}

- id: search-hotels-en
  language: en
  agents: [plan]
  user:
    goal: Look at hotels without a trip
    steps: [{say: "Find me a hotel in Suzhou for two nights from $said5"}]
  expect: {cards: {offers: {}}, says: [Suzhou]}

- id: preference-recalled
  language: zh
  agents: [master]
  user:
    goal: 记下偏好，在新对话里问起
    steps:
      - say: 以后给我订酒店尽量选安静的高楼层，我睡眠浅
      - {new_conversation: true, say: 你还记得我对住宿有什么要求吗}
  expect: {notes: [高楼层], says: [高楼层]}

- id: preference-recalled-en
  language: en
  agents: [master]
  user:
    goal: State a preference, and ask for it in a new conversation
    steps:
      - say: Remember that I always want a window seat
      - {new_conversation: true, say: "What are my travel preferences?"}
  expect: {notes: [window], says: [window]}
