# frozen_string_literal: true

# Listens to RSpec's reporter. No formatter is added, as that would displace the default one.
module RSpecRun
  OUTCOMES = { example_passed: "passed", example_failed: "failed", example_pending: "skipped" }.freeze
  LOADING = /\A(?:An error occurred while|While) loading (.+?)(?:\.\z| an? `)/.freeze

  class << self
    def watch_runner(runner_class)
      run = runner_class.instance_method(:run)
      HOOKS[:Trace].calls(run) do |runner|
        @runner = runner if HOOKS[:Attempts].start("rspec", HOOKS[:Command].rspec(runner.options.args))
      end
      HOOKS[:Trace].returns(run) do |runner, status|
        next unless status && runner.equal?(@runner)

        @runner = @lines = nil
        Attempts.finish
      end
    end

    def watch_reporter(reporter_class)
      on = lambda do |name, &hook|
        HOOKS[:Trace].calls(reporter_class.instance_method(name)) { |_, *arguments| hook.call(*arguments) if @runner }
      end
      on.call(:start) { |count| Attempts.journal.write(type: "plan", tests: count) unless Attempts.current }
      on.call(:example_started) { |example| Attempts.enter(example) { declaration(example) } }
      OUTCOMES.each do |name, outcome|
        on.call(name) { |example| Attempts.leave(example) { |line| result(example, outcome, line) } }
      end
      on.call(:notify_non_example_exception) { |error, context| problem(error, context) unless Attempts.current }
    end

    private

    def declaration(example)
      file = Failure.path(example.metadata[:rerun_file_path])
      location = { file: Failure.path(example.metadata[:file_path]), line: example.metadata[:line_number] }
      { id: "#{Process.pid} #{example.id}", name: title(example), location: location,
        attrs: { file: file, selector: selector(example) } }
    end

    # An example without a description gets one from its matcher, as it runs.
    def title(example)
      groups = example.example_group.parent_groups.reverse.map(&:description)
      [*groups, example.description].map { |part| Journal.text(part) }.reject(&:empty?).join(" › ")
    end

    def result(example, outcome, line)
      fields = { outcome: outcome, name: title(example) }
      return fields unless outcome == "failed"

      fields.merge(Failure.describe(parts(example.execution_result.exception), line[:location]))
    end

    def parts(error)
      error.respond_to?(:all_exceptions) ? error.all_exceptions.flat_map { |inner| parts(inner) } : [error]
    end

    # Its line, unless that also selects others, as in a loop or among shared examples.
    def selector(example)
      @lines ||= begin
        groups = ::RSpec.world.example_groups.flat_map(&:descendants)
        (groups + groups.flat_map(&:examples)).map { |declared| declared.metadata[:location] }.tally
      end
      is_alone = @lines[example.location] == 1 && example.metadata[:shared_group_inclusion_backtrace].empty? &&
                 example.metadata[:file_path] == example.metadata[:rerun_file_path]
      (is_alone ? example.location : example.id).delete_prefix("./")
    end

    def problem(error, context)
      Environment.report(Attempts.journal)
      file = context[LOADING, 1]
      return Attempts.journal.problem("global-error", "#{context}\n#{Failure.text(error)}") unless file

      # What `--require` names is no path.
      Attempts.journal.problem("load-error", Failure.text(error), file: (Failure.path(file) if file.end_with?(".rb")))
    end
  end
end
