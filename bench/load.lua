-- Sends the requests in a file in turn, and prints one line of JSON at the end.
-- Arguments: the file, whose requests end in a NUL byte, the mean pause between requests in ms,
-- and perhaps a word that every reply must have.
local requests, position, pause, threads, expected = {}, 0, 0, {}, nil
wrong = 0

function setup(thread)
  threads[#threads + 1] = thread
end

function init(args)
  for request in io.open(args[1], "rb"):read("*a"):gmatch("([^%z]+)%z") do
    requests[#requests + 1] = request
  end
  pause = tonumber(args[2])
  if pause == 0 then delay = nil end
  expected = args[3]
  if not expected then response = nil end
end

function response(_, _, body)
  if not body:find(expected, 1, true) then wrong = wrong + 1 end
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
    summary.requests, e.connect + e.read + e.write + e.status + threads[1]:get("wrong"), summary.duration,
    latency:percentile(50), latency:percentile(99)))
end
