-- Sends the requests in a file in turn, and prints one line of JSON at the end.
-- Arguments: the file, whose requests end in a NUL byte, and the mean pause between requests in ms.
local requests, position, pause = {}, 0, 0

function init(args)
  for request in io.open(args[1], "rb"):read("*a"):gmatch("([^%z]+)%z") do
    requests[#requests + 1] = request
  end
  pause = tonumber(args[2])
  if pause == 0 then delay = nil end
end

function request()
  position = position % #requests + 1
  return requests[position]
end

function delay()
  return math.floor(math.random() * 2 * pause + 0.5)
end

function done(summary, latency)
  local e = summary.errors
  io.write(string.format(
    '{"requests":%d,"failures":%d,"micros":%d,"p50":%d,"p99":%d}\n',
    summary.requests, e.connect + e.read + e.write + e.status, summary.duration,
    latency:percentile(50), latency:percentile(99)))
end
