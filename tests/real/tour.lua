-- Runs the interpreter's computed gotos, its collector, and the longjmps behind errors and coroutines.
local function primes(limit)
    return coroutine.wrap(function()
        local composite = {}
        for n = 2, limit do
            if not composite[n] then
                coroutine.yield(n)
                for multiple = n * n, limit, n do composite[multiple] = true end
            end
        end
    end)
end

local words = {}
for prime in primes(100000) do words[#words + 1] = ("%x:%.3f"):format(prime ~ prime >> 3, prime ^ 0.5) end
table.sort(words, function(a, b) return a:reverse() < b:reverse() end)
local text, swaps = table.concat(words, " "):gsub("(%x+):(%d+)", "%2:%1")
print(#words, swaps, text:sub(1, 60), string.unpack("<i8", text, 1000))

local caught = 0
for n = 1, 9000 do
    if not pcall(function() return n // (n % 3) end) then caught = caught + 1 end
end
print("caught", caught)

local endless = setmetatable({}, {__index = function(self, key) return self[key + 1] + 1 end})
print(pcall(function() return endless[1] end))
print(load(string.dump(load("local a, b = ... return a * b, a % b, utf8.char(a)")))(955, 7))

local collected = 0
for _ = 1, 1000 do setmetatable({}, {__gc = function() collected = collected + 1 end}) end
collectgarbage()
print("collected", collected)
