# frozen_string_literal: true

# Looks at the calls of single methods. No other method gets slower, and no error of a hook reaches the program.
module Trace
  class << self
    # Yields the receiver and the arguments.
    def calls(method)
      names = method.parameters.filter_map { |kind, name| name if %i[req opt].include?(kind) }
      on(:call, method) do |point|
        locals = point.binding
        yield point.self, *names.map { |name| locals.local_variable_get(name) }
      end
    end

    # Yields the receiver and the result, which is nil if the method was left by an exception.
    def returns(method)
      on(:return, method) { |point| yield point.self, point.return_value }
    end

    # Yields every exception, in the thread that raises it.
    def raises
      on(:raise, nil) { |point| yield point.raised_exception }
    end

    private

    def on(event, method)
      trace = TracePoint.new(event) do |point|
        yield point
      rescue StandardError, ScriptError, SystemStackError => e
        # The timeout of a test may strike while a hook runs.
        raise if e.class.name.to_s.start_with?("Timeout::")

        HOOKS[:Attempts].journal&.write(type: "warning", text: "a Ruby hook failed: #{e.class}: #{e.message}")
      end
      method ? trace.enable(target: method) : trace.enable
    end
  end
end
