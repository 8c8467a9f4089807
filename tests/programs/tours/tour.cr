# Exceptions, a conservative collector, and fibers that run on several threads. See tour.c for the argument.
class Large < Exception
end

class Tree
  @children = [] of Tree

  def initialize(depth : Int32, @value : Int32)
    @children = [Tree.new(depth - 1, @value + 1), Tree.new(depth - 1, @value // 2)] if depth > 0
  end

  def total : Int32
    @children.empty? ? @value % 100 : @children.sum(0, &.total)
  end
end

class Worker
  @sum = 0
  @caught = 0
  @cleaned = 0

  def initialize(@number : Int32, @kinds : Int32)
  end

  def step(value) : Int32
    case value % @kinds
    when 0 then value * 3
    when 1 then Tree.new(5, value).total
    when 2 then value % 5 == 0 ? raise("small") : value + 2
    when 3 then (value / 7).to_s.size
    when 4 then Array.new(value % 9, value)[4]
    when 5 then value * 60_000 // 60_000
    when 6 then raise Large.new(value.to_s)
    else        (1..20).map { |divisor| value % divisor }.to_set.size
    end
  end

  def descend(depth, value) : Int32
    depth == 0 ? step(value) : descend(depth - 1, value) + 1
  ensure
    @cleaned += 1
  end

  def work
    value = @number + @kinds
    1.upto(600) do |round|
      value = (value * 75 + 74) % 65537
      @sum += descend(value % 7, value)
      Fiber.yield
      GC.collect if round % 100 == 0
    rescue large : Large
      @sum += large.message.to_s.to_i
    rescue
      @caught += 1
    end
    "thread #{@number} sum #{@sum} caught #{@caught} cleaned #{@cleaned}"
  end
end

answers = Array.new(4) do |number|
  answer = Channel(String).new
  spawn { answer.send(Worker.new(number, ARGV[0].to_i).work) }
  answer
end
answers.each { |answer| puts answer.receive }
puts "collected #{GC.prof_stats.gc_no > 0}", "done"
