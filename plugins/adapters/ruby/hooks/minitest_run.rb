# frozen_string_literal: true

# Looks at minitest's runs and tests. It is no plugin, so it needs no folder on the load path and changes no reporter.
module MinitestRun
  FILTER = /\A(?:-[nei]|--(?:name|exclude|include))|:\d+\z/.freeze
  # The number would change a test's name whenever another is put before it.
  SPEC_PREFIX = /\Atest_\d{4,}_/.freeze
  # All that the error of a main script which does not parse says. The adapter then takes what Ruby printed.
  UNTOLD = "compile error"

  class << self
    def watch(test_class)
      @is_loaded = true
      @depth = 0
      HOOKS[:Trace].calls(::Minitest.method(:run)) { start if (@depth += 1) == 1 }
      HOOKS[:Trace].returns(::Minitest.method(:run)) { |_, verdict| finish(verdict) if (@depth -= 1).zero? }
      run = test_class.instance_method(:run)
      HOOKS[:Trace].calls(run) { |test| Attempts.enter(test) { declaration(test) } if @is_running }
      HOOKS[:Trace].returns(run) do |test, returned|
        @is_cut_short = true unless returned
        Attempts.leave(test) { |line| result(test, line) } if @is_running && returned
      end
    end

    # Minitest runs at exit, and not at all if the process is dying of an error.
    def died(error)
      return if error.is_a?(SystemExit) || HOOKS[:Attempts].journal || !was_to_run?

      stack = Failure.frames(error.backtrace)
      Attempts.start("minitest", HOOKS[:Command].minitest)
      if error.is_a?(SignalException)
        text = ["still loading its tests when the command was stopped", *stack].join("\n")
        Attempts.journal.problem("global-error", text)
      elsif error.message != UNTOLD
        Attempts.journal.problem("load-error", Failure.text(error), file: file_being_loaded(error, stack))
      end
      Attempts.finish
    end

    private

    def was_to_run?
      return ::Minitest.class_variable_get(:@@installed_at_exit) if @is_loaded

      # A test file may fail before it has required its runner.
      !defined?(::Test::Unit) && !defined?(::RSpec) && File.file?($0) &&
        ($0.end_with?("rake_test_loader.rb") || READ.call($0).match?(/minitest|test_helper/i))
    end

    # The outermost of the user's. A file that does not parse has no frame.
    def file_being_loaded(error, stack)
      place = Failure.locate(stack.reverse.grep(/\.rb:/))
      place ||= Failure.locate(["    #{error.message}"]) if error.is_a?(SyntaxError)
      place ? place[:file] : (Failure.path($0) unless Failure::LIBRARY.match?($0))
    end

    def start
      @is_running = HOOKS[:Attempts].start("minitest", HOOKS[:Command].minitest)
    end

    def finish(verdict)
      return unless @is_running

      @is_running = false
      plan if @is_cut_short
      Attempts.finish unless verdict.nil?
    end

    # Only of a run that is cut short and has no filter: minitest's own list of tests would reseed `rand`.
    def plan
      return if ARGUMENTS.any? { |word| FILTER.match?(word) }

      count = ::Minitest::Runnable.runnables.sum { |suite| suite.methods_matching(/^test_/).size }
      Attempts.journal.write(type: "plan", tests: count)
    end

    def declaration(test)
      suite = test.class
      method = suite.instance_method(test.name)
      file, line = method.source_location
      location = file && { file: Failure.path(file), line: line }
      # The file of a module or a superclass would not run the test.
      file = class_file(suite) || file unless method.owner == suite
      file &&= Failure.path(file)
      selector = file && [file, "-n", filter(Journal.text("#{suite}##{test.name}"))]
      { id: "#{Process.pid} #{suite.object_id} #{test.name}", name: title(test), location: location,
        attrs: { file: file, selector: selector } }
    end

    def class_file(suite)
      Object.const_source_location(suite.name.to_s)&.first
    rescue NameError
      # That of a `describe` is no constant.
      (suite.instance_methods(false).filter_map { |name| suite.instance_method(name).source_location }).dig(0, 0)
    end

    # Minitest takes any name with two slashes for a pattern.
    def filter(name)
      name.count("/") < 2 ? name : "/^#{Regexp.escape(name)}$/"
    end

    def title(test)
      specs = test.class.ancestors.grep(Class).take_while { |suite| suite.instance_variable_defined?(:@desc) }
      suites = specs.empty? ? [test.class] : specs.reverse.map(&:desc)
      [*suites, test.name.to_s.sub(SPEC_PREFIX, "")].map { |part| Journal.text(part) }.join(" › ")
    end

    def result(test, line)
      return { outcome: "passed" } if test.failures.empty?
      return { outcome: "skipped" } if test.skipped?

      errors = test.failures.map { |failure| failure.is_a?(::Minitest::UnexpectedError) ? failure.error : failure }
      { outcome: "failed", **Failure.describe(errors, line[:location]) }
    end
  end
end
