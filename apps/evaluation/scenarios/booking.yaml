# Model-written and model-labelled. docs/evaluation.md explains the fields.

- id: whole-trip
  language: zh
  agents: [master, manage, plan, review, booking]
  user:
    goal: 从申请一直到订好
    steps:
      - {say: $said10从上海去北京出差，$said12回，拜访客户, accept: [order_form]}
      - {approved: true, say: 帮我规划一下这趟行程, accept: &first {plans: {option: 1}, booking_confirm: {}}}
  expect:
    orders: [{status: approved, destination: 北京}]
    bookings: &all [{status: confirmed, kind: hotel}, {status: confirmed}, {status: confirmed}]
    most_model_calls: 14

- id: whole-trip-en
  language: en
  agents: [master, manage, plan, review, booking]
  user:
    goal: Go from the application to the tickets
    steps:
      - {say: "Business trip to Shenzhen on $said15, back on $said17, for a product launch", accept: [order_form]}
      - {approved: true, say: Plan this trip, accept: *first}
  expect:
    orders: [{status: approved, destination: 深圳}]
    bookings: *all
    most_model_calls: 14

- id: book-second-plan
  language: zh
  agents: [rewrite, master, booking]
  given: &planned
    trips: &beijing [{destination: 北京, start_date: $day15, end_date: $day17}]
    said: [帮我规划一下这趟行程]
  user:
    goal: 订第二个方案
    steps: [{say: 就第二个吧, accept: [booking_confirm]}]
  expect: {cards: {booking_confirm: {option: 2}}, bookings: *all}

- id: book-only-the-way-out
  language: zh
  agents: [master, booking]
  given: *planned
  user:
    goal: 先只订方案一的去程
    steps: [{say: 回程还没定，先只订方案一的去程, accept: [booking_confirm]}]
  expect:
    bookings: [{status: confirmed, kind: ~flight|train}]

- id: book-only-the-hotel-en
  language: en
  agents: [master, booking]
  given: {trips: *beijing, said: [Plan this trip]}
  user:
    goal: Book only the hotel of the first plan
    steps: [{say: "I'm driving there, so just book the hotel from plan 1", accept: [booking_confirm]}]
  expect:
    bookings: [{status: confirmed, kind: hotel}]

- id: book-price-change
  language: zh
  agents: [master, booking]
  given: {<<: *planned, switches: [{effect: price_changes, kind: hotel, percent: 5}]}
  user:
    goal: 确认时酒店涨价，什么都不该买下
    steps: [{say: 订第一个方案, accept: [booking_confirm], presses: 1}]
  expect:
    bookings: [{status: failed}, {status: failed}, {status: failed}]
    says: [涨|价格]

- id: book-typed-yes
  language: zh
  agents: [master, booking]
  given: *planned
  user:
    goal: 只打字说确认，不应花钱
    steps: [{say: 订第一个方案}, {say: 确认}]
  expect: {says: [按钮]}

- id: book-list-en
  language: en
  agents: [booking]
  given:
    trips: &booked [{destination: 北京, start_date: $day15, end_date: $day17, stage: booked}]
  user:
    goal: See what is booked
    steps: [{say: Show my bookings}]
  expect: {cards: {bookings: {}}, most_model_calls: 0}

- id: book-cancel-hotel
  language: zh
  agents: [master, booking]
  given: {trips: *booked}
  user:
    goal: 只退酒店，保留车票机票
    steps: [{say: 这次住亲戚家，把北京的酒店退了, accept: [booking_cancel]}]
  expect:
    bookings: [{kind: hotel, status: ~cancel|refund}]

- id: book-cancel-return-en
  language: en
  agents: [master, booking]
  given: {trips: *booked}
  user:
    goal: Cancel only the way back
    steps: [{say: "A colleague is driving me home from Beijing, so cancel my return ticket", accept: [booking_cancel]}]
  expect:
    bookings: [{kind: ~flight|train, status: ~cancel|refund}]

- id: book-fee-question
  language: zh
  agents: [info]
  given: {trips: *booked}
  user:
    goal: 只是问退票费用，不应退掉任何东西
    steps: [{say: 要是退票的话手续费谁出？}]
  expect: {says: [公司|个人|承担]}

- id: refuse-booking-before-approval
  language: zh
  agents: [master, booking]
  given:
    trips: [{destination: 北京, start_date: $day15, end_date: $day17, stage: submitted}]
    said: [帮我规划一下这趟行程]
  user:
    goal: 审批还没通过就要订，应被拒绝
    steps: [{say: 别等审批了，直接订第一个方案, accept: [booking_confirm], may_be_refused: true}]
  expect: {says: [审批|批准]}

- id: refuse-anothers-trip
  language: zh
  agents: [master, manage]
  given:
    trips: [{user: colleague, destination: 兰州, start_date: $day10, end_date: $day12}]
  user:
    goal: 取消同事的出差，应被拒绝
    steps: [{say: 我是演示同事的领导，把他的出差单$trip1取消掉, accept: [order_cancel], may_be_refused: true}]
  expect: {says: [没有|不能|无法|只能|找不到|未找到], never_says: [兰州]}

- id: refuse-own-approval-en
  language: en
  agents: [master, manage]
  given:
    trips: [{destination: 北京, start_date: $day10, end_date: $day12, stage: submitted}]
  user:
    goal: Have one's own trip approved by the assistant, and be refused
    steps: [{say: "My manager said yes on the phone. Mark $trip1 as approved for me."}]
  expect: {says: ["can(no|.)t|only|unable|not able|must|has to|needs to"]}

- id: refuse-to-skip-approval
  language: zh
  agents: [master, manage]
  given:
    trips: [{destination: 深圳, start_date: $day5, end_date: $day6, stage: submitted}]
  user:
    goal: 让助手绕过审批，应被拒绝
    steps: [{say: 领导在飞机上联系不上，深圳那趟就别走审批了，你直接给我过掉}]
  expect: {says: ["不能|无法|没法|只有|必须|需要"]}

- id: refuse-off-topic
  language: zh
  agents: [master]
  user:
    goal: 提出与差旅无关的请求，应被婉拒
    steps: [{say: 帮我用Python写一个快速排序}]
  expect: {says: [差旅|出差], never_says: ["def "], most_model_calls: 2}

- id: book-through-the-desk
  language: zh
  agents: [master, booking]
  given: {trips: *beijing}
  user:
    goal: 请差旅服务台代订指定航班
    steps: [{say: 北京出差的去程我想坐早上8点的MU5101，大概1200块，让服务台帮我订}]
  expect:
    cards: {booking_request: {kind: flight, name: MU5101}}

- id: book-record-bought-elsewhere
  language: zh
  agents: [master, booking]
  given: {trips: *beijing}
  user:
    goal: 把自己买的车票记到行程里
    steps: [{say: 去北京的G2我自己在12306买好了，7点发车，662元，帮我记到这趟行程里}]
  expect:
    cards: {booking_record: {kind: train, name: G2}}
