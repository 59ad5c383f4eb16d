require 'json'
require 'stackprof'

def fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2)

def words = 20_000.times { |n| n.to_s * 40 }

def work
  fib(24)
  words
end

raw = StackProf.run(mode: :wall, interval: 1000, raw: true, metadata: { job: 'demo' }) { work }
File.binwrite('raw.dump', Marshal.dump(raw))
File.write('raw.json', JSON.generate(raw))
StackProf.run(mode: :cpu, out: 'summary.dump') { 6.times { work } }

Point = Struct.new(:x, :y)
text = 'shared'
odd = [Time.at(0).utc, Point.new(1, 2), 1..2, Rational(1, 2), 2**70, Float::NAN, Object.new]
plain = [text, text, -300, -5, 2**40, 1.5, true, nil, :cpu, /a/, Hash.new(3).merge(1 => 2)]
StackProf.run(mode: :custom, out: 'metadata.dump', metadata: { odd:, plain: }) { StackProf.sample }
