# frozen_string_literal: true

# Waits for a runner's classes, and loads its hook only then.
#
# Invariant (only looks): no method is replaced and no thread started, so backtraces, other gems' patches and Ruby's
# detection of deadlocks stay as they are.
# Invariant (no gems): nothing is required, as that would settle a gem's version before Bundler does.

HOOKS = self
SCRATCH = ENV.fetch("GLASSBOX_SCRATCH")
# Taken now, as programs change them, and tests fake the file system.
FOLDER = Dir.pwd
ARGUMENTS = ARGV.map(&:dup)
LOAD_PATH = $LOAD_PATH.dup
READ = File.method(:binread)
FILES = {
  Attempts: "attempts", Command: "command", Environment: "environment", Exchange: "exchange", Failure: "failure",
  Journal: "journal", MinitestRun: "minitest_run", NetHttp: "net_http", RackTest: "rack_test", RSpecRun: "rspec_run",
  Trace: "trace"
}.freeze
TEST_SCRIPT = %r{(?:_test|(?:\A|/)test_[^/]*|rake_test_loader)\.rb\z}.freeze

# Evaluated, not required: coverage does not count it. Never by `const_missing`, as the program may have the name too.
def self.[](name)
  unless const_defined?(name, false)
    source = READ.call("#{SCRATCH}/adapters/ruby/hooks/#{FILES.fetch(name)}.rb").force_encoding("UTF-8")
    module_eval(source, "<internal:glassbox/#{FILES.fetch(name)}>")
  end
  const_get(name, false)
end

# By class: a method that it has once it is whole, and what to do then.
awaited = {
  "RSpec::Core::Runner" => [:run, ->(runner) { HOOKS[:RSpecRun].watch_runner(runner) }],
  "RSpec::Core::Reporter" => [:example_failed, ->(reporter) { HOOKS[:RSpecRun].watch_reporter(reporter) }],
  "Minitest::Test" => [:capture_exceptions, ->(test) { HOOKS[:MinitestRun].watch(test) }],
  "Net::HTTP" => [:request, ->(http) { HOOKS[:NetHttp].watch(http) }],
  "Rack::Test::Session" => [:custom_request, ->(session) { HOOKS[:RackTest].watch(session) }]
}
name_of = Module.instance_method(:name)
notice = lambda do |defined|
  name = name_of.bind_call(defined)
  awaited.delete(name)[1].call(defined) if awaited.key?(name) && defined.method_defined?(awaited[name][0])
rescue StandardError, ScriptError
  # The tests run without this hook.
end

# The command line's own `-r` comes before that of RUBYOPT.
awaited.dup.each_key do |name|
  loaded = name.split("::").reduce(Object) do |outer, inner|
    outer.const_get(inner, false) if outer&.const_defined?(inner, false) && !outer.autoload?(inner)
  end
  notice.call(loaded) if loaded
end
TracePoint.new(:end) { |point| notice.call(point.self) }.enable

pid = Process.pid
at_exit do
  error = $!
  may_be_minitest = !awaited.key?("Minitest::Test") || TEST_SCRIPT.match?($0)
  HOOKS[:MinitestRun].died(error) if error && may_be_minitest && Process.pid == pid
rescue StandardError, ScriptError
  # Ruby prints the error all the same.
end
